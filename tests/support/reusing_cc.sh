#!/bin/sh
# A C compiler for the tests of installing, which build copies of this tree: it takes each object from $BUILT_OBJECTS
# instead of compiling it again. Files that depend on the optional libraries, and all linking, go to the real one.
output='' compiling='' last=''
for argument; do
    [ "$last" != -o ] || output=$argument
    [ "$argument" != -c ] || compiling=1
    last=$argument
done
name=${output#build/}
built=$BUILT_OBJECTS/${name#wheel/}
if [ -n "$compiling" ] && [ "${last%.c}" != "$last" ] && [ -f "$built" ] && ! grep -q KOSHI_WITH_ "$last"; then
    exec cp "$built" "$output"
fi
exec cc "$@"

#!/usr/bin/env bash
# Installs what make has built; with --remove, takes it away again. `make install` and `make uninstall` set the
# variables. A list of the installed files lets a later version remove these, and no others.
set -euo pipefail
umask 022
[[ $PREFIX == /* ]] || PREFIX=$PWD/$PREFIX
[[ $LIBDIR == /* ]] || LIBDIR=$PWD/$LIBDIR
share=$PREFIX/share
list=$DESTDIR$share/koshi/installed-files

remove() {
    local file folder
    while IFS= read -r file; do
        rm -f -- "$DESTDIR$file"
        folder=$(dirname "$file")
        [[ $file != */koshi/*.py ]] || rm -rf -- "$DESTDIR$folder/__pycache__"
        while [[ ${folder#"$PREFIX"}/ == */koshi/* ]] && rmdir -- "$DESTDIR$folder" 2>/dev/null; do
            folder=$(dirname "$folder")
        done
    done <"$list"
    rm -- "$list"
    rmdir -- "$(dirname "$list")" 2>/dev/null || true
}

refresh_loader() {
    if [[ -z $DESTDIR && $EUID == 0 && $LIBDIR == /usr/* ]] && command -v ldconfig >/dev/null; then
        ldconfig
    fi
}

put() { # mode, source, destination
    echo "$3" >>"$list"
    install -D -m "$1" -- "$2" "$DESTDIR$3"
}

link() {
    echo "$2" >>"$list"
    ln -sf -- "$1" "$DESTDIR$2"
}

if [[ ${1:-} == --remove ]]; then
    [[ -f $list ]] || {
        echo "koshi is not installed under $DESTDIR$PREFIX; give the PREFIX that 'make install' had" >&2
        exit 1
    }
    remove
    for name in "$DESTDIR$PREFIX"/bin/ofd*; do # from make install-ofd-links
        [[ $(readlink -- "$name") != koshi?(-mpi) ]] || rm -- "$name"
    done
    refresh_loader
    exit
fi

[[ ! -f $list ]] || remove
mkdir -p -- "$(dirname "$list")"
for program in koshi koshi-gui koshi-mpi; do
    [[ ! -f $BUILD/$program ]] || put 755 "$BUILD/$program" "$PREFIX/bin/$program"
done
if [[ -f $BUILD/koshi-gui ]]; then
    put 644 gui/koshi.desktop "$share/applications/koshi.desktop"
    put 644 gui/page/koshi.svg "$share/icons/hicolor/scalable/apps/koshi.svg"
fi

put 644 "$BUILD/include/koshi.h" "$PREFIX/include/koshi.h"
put 644 "$BUILD/lib/libkoshi.a" "$LIBDIR/libkoshi.a"
put 644 "$BUILD/lib/libkoshi.so" "$LIBDIR/libkoshi.so.$VERSION"
link "libkoshi.so.$VERSION" "$LIBDIR/libkoshi.so.${VERSION%%.*}"
link "libkoshi.so.${VERSION%%.*}" "$LIBDIR/libkoshi.so"
put 644 /dev/null "$LIBDIR/pkgconfig/koshi.pc"
cat >"$DESTDIR$LIBDIR/pkgconfig/koshi.pc" <<PC
prefix=${PREFIX// /\\ }
libdir=${LIBDIR// /\\ }
includedir=\${prefix}/include

Name: koshi
Description: Builds and solves FDTD, Ising and curve-fit models
Version: $VERSION
Cflags: -I\${includedir}
Libs: -L\${libdir} -lkoshi
Libs.private: $LIBRARIES
PC

if [[ -n $PYTHONDIR ]]; then
    for file in "$BUILD"/python/koshi/{*.py,py.typed}; do
        put 644 "$file" "$PYTHONDIR/koshi/${file##*/}"
    done
fi

put 644 "$BUILD/koshi.1" "$share/man/man1/koshi.1"
put 644 "$BUILD/koshi.schema.json" "$share/koshi/koshi.schema.json"
put 644 packaging/completion/koshi.bash "$share/bash-completion/completions/koshi"
put 644 packaging/completion/koshi.zsh "$share/zsh/${ZSH_FOLDER:-site-functions}/_koshi"
put 644 packaging/completion/koshi.fish "$share/fish/vendor_completions.d/koshi.fish"
while IFS= read -r -d '' file; do
    put 644 "$file" "$share/doc/koshi/${file#./}"
done < <(find . \( -name '*-results*' -o -name __pycache__ -o -path ./build -o -name .git \) -prune -o -type f \
    \( -path './docs/*' -o -path './examples/*' -o -path ./README.md -o -path ./CHANGELOG.md -o -path ./LICENSE \) -print0)
refresh_loader
echo "installed koshi $VERSION under $DESTDIR$PREFIX"

#compdef koshi
# Completion for koshi in zsh. Commands and options come from `koshi --help`.

local -a choices
if [[ $PREFIX == -* ]]; then
    choices=(--output ${(f)"$($words[1] --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]*' | sort -u)"})
    compadd -a choices
elif ((CURRENT == 2)); then
    choices=(${(f)"$($words[1] --help 2>/dev/null | sed -n 's/^  \([a-z][a-z]*\).*  \([^ ].*\)/\1:\2/p')"})
    _describe command choices
else
    case $words[CURRENT-1] in
    --device) compadd auto cpu reference cuda cuda:all opencl opencl:all ;;
    new | keys) compadd fdtd ising fit ;;
    -o | --output | post) _files -/ ;;
    --threads | --set | --port) ;;
    *) _files -g '*.(yaml|yml|json|ofd|kicad_pcb)' ;;
    esac
fi

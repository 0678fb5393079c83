# shellcheck shell=bash
# Completion for koshi in bash. Commands and options come from `koshi --help`.

_koshi_words() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

# Folders, and the files with one of the given endings.
_koshi_files() {
    local current=$1 ending
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(
        compgen -d -- "$current"
        for ending in "${@:2}"; do
            compgen -f -X "!*.$ending" -- "$current"
        done
    )
}

_koshi() {
    local program=${1/#\~/$HOME} current=$2 previous=$3
    COMPREPLY=()
    if [[ $current == -* ]]; then
        _koshi_words "--output $("$program" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]*' | sort -u)" "$current"
    elif ((COMP_CWORD == 1)); then
        _koshi_words "$("$program" --help 2>/dev/null | sed -n 's/^  \([a-z][a-z]*\) .*/\1/p')" "$current"
    else
        case $previous in
        --device) _koshi_words "auto cpu reference cuda opencl" "$current" ;;
        new | keys) _koshi_words "fdtd ising fit" "$current" ;;
        -o | --output | post) _koshi_files "$current" ;;
        convert) _koshi_files "$current" ofd kicad_pcb zip ;;
        --threads | --set | --port) ;;
        *) _koshi_files "$current" yaml yml json ofd ;;
        esac
    fi
}

complete -F _koshi koshi

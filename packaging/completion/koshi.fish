# Completion for koshi in fish. Commands and options come from `koshi --help`.

complete -c koshi -n __fish_use_subcommand -f \
    -a '(koshi --help | string replace -rf "^  ([a-z]+).*  (\S.*)" \'$1\'\t\'$2\')'
complete -c koshi -n '__fish_seen_subcommand_from new keys' -f -a 'fdtd ising fit'
complete -c koshi -l device -x -a 'auto cpu reference cuda cuda:all opencl opencl:all'
complete -c koshi -s o -l output -r
for option in (koshi --help | string match -ra -- '--[a-z][a-z-]*' | string sub -s 3 | string match -v device)
    complete -c koshi -l $option
end

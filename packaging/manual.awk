# Fills the manual page's lists of commands and options from the output of `koshi --help`, which is the first file.

function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    return text
}

NR == FNR {
    if ($0 ~ /^options:/)
        part = "@OPTIONS@"
    if ($0 !~ /^  /)
        next
    name = part ? part : "@COMMANDS@"
    if ($0 ~ /^   /) { # the rest of a long description
        sub(/^ +/, "")
        lists[name] = lists[name] "\\&" escaped($0) "\n"
        next
    }
    count = split(substr($0, 3), halves, /   *|; /)
    for (half = 3; half <= count; half++)
        halves[2] = halves[2] "; " halves[half]
    lists[name] = lists[name] ".TP\n.B " escaped(halves[1]) "\n\\&" (count > 1 ? escaped(halves[2]) : "") "\n"
    next
}

$0 in lists {
    printf "%s", lists[$0]
    next
}

{
    sub(/@VERSION@/, version)
    print
}

# fish completion for carctl. `carctl complete` lists words, and `*.ext` for the files that fit.
function __carctl_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l flag (string match -r -- '^--[^=]*=' "$word")
    set -l value (string replace -r -- '^--[^=]*=' '' "$word")
    set -l program (string replace -r -- '^~' $HOME $words[1])
    for offer in ($program complete $words[2..] "$word" 2>/dev/null)
        if not string match -qr -- '^\*' $offer
            printf '%s\n' "$flag$offer"
            continue
        end
        # For a command that it does not know, fish offers files.
        for file in (complete -C "__carctl_no_such_command $value" | string split -f1 \t)
            if string match -q -- $offer $file; or string match -q -- '*/' $file
                printf '%s\n' "$flag$file"
            end
        end
    end
end
complete -c carctl -f -a '(__carctl_complete)'

# fish completion for tallybox(1). The program says what to offer, from its own tables.

function __tallybox_values -a current kind
    switch "$kind"
        case files
            __fish_complete_path $current
        case directories
            __fish_complete_directories $current
        case hosts
            __fish_print_hostnames
        case variables
            set --export --names
        case words
            string join \n -- $argv[3..]
    end
end

function __tallybox_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    if set -l dashes (contains -i -- -- $words)
        set -e words[1..$dashes]
        complete -C (string join ' ' -- (string escape -- $words) "$current")
        return
    end

    set -l program tallybox
    string match -q '*/*' -- $words[1]; and set program (string replace -r '^~' ~ -- $words[1])
    set -l answer ($program --complete $words[2..] "$current" 2>/dev/null)
    set -l flag (string match -r -- '^--[^=]*=' "$current")
    set -l value (string replace -r -- '^--[^=]*=' '' "$current")
    for offer in (__tallybox_values "$value" $answer)
        printf '%s%s\n' "$flag" $offer
    end
end

complete -c tallybox -f -a '(__tallybox_complete)'

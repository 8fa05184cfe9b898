# ai-cli for fish, whose commands it has bash run. Save it where fish loads it:
#   ai-cli init fish > ~/.config/fish/conf.d/ai-cli.fish
#
#   ai WORDS   proposes, asks and runs, with undo; then keeps its cd and export, and adds it to the history
#   Ctrl-G     turns the English on the line into a command, and an empty line into the last command's fix
#   Alt-G      runs the command on the line through ai-cli. What Enter runs, ai-cli cannot undo.

function ai-cli --description 'Plain English to a shell command, with undo'
    set -l _ai_file (command mktemp)
    AI_CLI_HOOK='1 fish 00000000' AI_CLI_HOOK_FILE="$_ai_file" AI_CLI_HOOK_LAST="$_ai_cli_last" \
        AI_CLI_HOOK_STATUS="$_ai_cli_status" command ai-cli $argv
    set -l _ai_status $status
    test -f "$_ai_file"; or return $_ai_status
    set -l _ai_fields (string split0 <$_ai_file)
    command rm -f -- $_ai_file
    while set -q _ai_fields[3]
        switch $_ai_fields[1]
            case cd
                cd $_ai_fields[3]
            case set
                set -gx -- $_ai_fields[2] $_ai_fields[3]
            case unset
                set -eg -- $_ai_fields[2]
            case ran
                set -g _ai_cli_status $_ai_fields[2]
                set -g -- _ai_cli_last $_ai_fields[3]
            case line
                commandline --replace -- $_ai_fields[3]
            case history
                _ai_cli_add_to_history $_ai_fields[3]
        end
        set -e _ai_fields[1..3]
    end
    return $_ai_status
end

function ai --description 'Plain English to a shell command, with undo'
    ai-cli $argv
end

function _ai_cli_add_to_history
    set -l name fish
    set -q fish_history; and set name $fish_history
    if test -n "$fish_private_mode" -o -z "$name"
        return
    else if not string match -q '3.*' $version
        builtin history append -- $argv[1]
        return
    end
    # fish 3 takes in only what another session has written to its file.
    set -l escaped (string replace -a -- \\ \\\\ $argv[1] | string join '\n')
    builtin history save
    printf '- cmd: %s\n  when: %s\n' $escaped (command date +%s) >>$__fish_user_data_dir/"$name"_history
    builtin history merge
end

function _ai_cli_remember --on-event fish_postexec
    set -l ended $status
    string match -qr -- '(^|[;&|(]) *ai(-cli)?( |$)' $argv[1]; and return
    set -g _ai_cli_status $ended
    set -g -- _ai_cli_last $argv[1]
    # Too long for a variable of the environment.
    test (string length -- "$argv[1]") -lt 30000; or set -g _ai_cli_last
end

function _ai_cli_translate
    set -lx AI_CLI_HOOK_LINE " "(commandline | string collect --allow-empty)
    echo >&2
    ai-cli </dev/null
    # A repaint starts as many lines up as the prompt has above its last.
    for line in (fish_prompt)[2..]
        echo >&2
    end
    commandline --function repaint
end

function _ai_cli_send
    set -l line (commandline | string collect)
    if test -n "$line"; and not string match -q -- 'ai *' $line
        # What Ctrl-G has wrapped for bash is quoted already, and is bash's text within the quotes.
        set -l quoted (string match --regex --groups-only -- "^bash -c ('(?:[^'\\\\]|\\\\.)*')\$" $line |
            string collect)
        or set quoted "'"(string replace --all --regex -- "['\\\\]" '\\\\$0' $line | string collect)"'"
        commandline --replace -- "ai --command -- $quoted"
    end
    commandline --function execute
end

function _ai_cli_words
    set -l before (commandline --current-process --tokenize --cut-at-cursor)
    set -l wanted $before[-1]
    set -q before[2]; or set wanted '^'
    string match -q -- '-*' (commandline --current-token); and set wanted -
    string replace --filter --regex -- '^'(string escape --style=regex -- $wanted)' (\S+) ?' '$1\t' (
        string split -- \n '- --yes')
end

if status is-interactive
    for _ai_name in ai ai-cli
        complete --command $_ai_name --arguments '(_ai_cli_words)'
    end
    for _ai_name in default insert
        bind --mode $_ai_name \cg _ai_cli_translate
        bind --mode $_ai_name \eg _ai_cli_send
    end
    set -e _ai_name
end

# fish completion for tallybox(1)

# True while the words are tallybox's own, and its command is one of the arguments.
function __tallybox_in
    set -l words (commandline -opc)
    contains -- "$words[2]" $argv; and not contains -- -- $words
end

function __tallybox_wrapped_command
    set -l words (commandline -opc)
    set -e words[1..(contains -i -- -- $words)]
    complete -C (string join ' ' -- (string escape -- $words) (commandline -ct))
end

set -l lanes 'claude-code gemini-cli cursor codex pi'

set -l on complete -c tallybox -f -n 'test (count (commandline -opc)) = 1'
$on -a run -d 'Run a command or an agent in a sandbox'
$on -a init -d 'Print the contract that flags mean'
$on -a plan -d 'Print what a run would do'
$on -a verify -d 'Check receipts'
$on -a show -d 'Summarise a receipt'
$on -a keygen -d 'Make a signing key'
$on -a expand -d 'Widen a boundary file'
$on -a approve -d 'Approve one launch'
$on -a qualify -d 'Check an installed agent CLI'
$on -a doctor -d 'Check this host'
$on -l version -d 'Print the version'

complete -c tallybox -n 'not contains -- -- (commandline -opc)' -l help -d 'Print help'
complete -c tallybox -n 'contains -- -- (commandline -opc)' -f -a '(__tallybox_wrapped_command)'

set on complete -c tallybox -n '__tallybox_in run plan init'
$on -l workspace -x -a '(__fish_complete_directories)' -d 'Folder to work in'
$on -l policy -x -a 'workspace-write read-only' -d 'Base policy'
$on -l include -x -a 'node python rust go' -d 'Add a toolchain'
$on -l boundary -r -d 'Take the boundary from a file'
$on -l read -r -d 'Grant reading'
$on -l write -r -d 'Grant writing'
$on -l deny -r -d 'Hide a path'
$on -l allow -x -d 'Allow a host'
$on -l env -x -a '(set --export --names)' -d 'Set or pass a variable'
$on -l timeout -x -d 'Wall limit in seconds'
$on -l agent -x -a $lanes -d 'Run an agent'
$on -l model -x -d 'Model of the agent'
$on -l prompt -x -d 'Task of the agent'
$on -l prompt-file -r -d 'Read the task from a file'
$on -l output-schema -r -d 'Schema of the answer'
$on -l tokens -x -d 'Token budget'

set on complete -c tallybox -n '__tallybox_in run plan'
$on -l receipt -r -d 'Also write the receipt here'
$on -l receipt-fd -x -d 'Also write the receipt to a descriptor'
$on -l approval -r -d 'Approval of this plan'
$on -l stream -d 'Print the raw event stream'
$on -l quiet -d 'Print no notices'

set on complete -c tallybox -n
$on '__tallybox_in run plan qualify' -l external-owner -x -d 'Allow the external kind'
$on '__tallybox_in run plan qualify' -l allow-bypass -d 'Allow the bypass kind'
$on '__tallybox_in run plan approve qualify' -l key -r -d 'Signing key'
$on '__tallybox_in verify show' -l key -r -d 'Trusted public key'
$on '__tallybox_in run plan expand approve' -l ceiling -r -d 'The most that is allowed'
$on '__tallybox_in verify' -l contract -r -d 'Contract that the receipts must be for'
$on '__tallybox_in verify' -l allow-kind -x -a 'external bypass' -d 'Accept a weaker kind'
$on '__tallybox_in expand' -l revision -x -d 'Revision last seen'
$on '__tallybox_in approve' -l expires -x -d 'Seconds that it lasts'
$on '__tallybox_in qualify' -f -a $lanes
$on '__tallybox_in qualify' -l executable -r -d 'The CLI'
$on '__tallybox_in qualify' -l live -d 'Use the real provider'
$on '__tallybox_in qualify' -l model -x -d 'Model for --live'
$on '__tallybox_in doctor' -l json -d 'Print JSON'

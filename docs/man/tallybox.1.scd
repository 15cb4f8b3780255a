tallybox(1)

# NAME

tallybox - run a command or a coding agent in a sandbox, and get a signed receipt

# SYNOPSIS

*tallybox task* _PROMPT_ [*--accept* _COMMAND_] [_FLAGS_]++
*tallybox run* [_FLAGS_] *--* _CMD_...++
*tallybox run* [_FLAGS_] *--agent* _LANE_ *--model* _MODEL_ *--prompt* _TEXT_++
*tallybox run* [_FLAGS_] _CONTRACT_++
*tallybox* _COMMAND_ [_ARGUMENTS_]++
*tallybox* [_COMMAND_] *--help* | *--help-all*++
*tallybox --version*

# DESCRIPTION

*tallybox* runs one command inside user namespaces with Landlock and seccomp, as
one JSON contract describes. It needs no root, setuid bit, daemon or container
engine. A rule is enforced or the launch is refused.

By default the command can read the system folders and write the current
directory. It has an empty home, a private _/tmp_, no network and none of the
caller's secrets. Stdout belongs to the command. *tallybox* speaks on stderr, and
is silent when a plain command succeeds.

An agent works in a copy of the workspace, without its untracked credentials. Its
edits land only after a success, and those that other tools would run are held
for review.

Every run, a refused one included, leaves a signed receipt.
*tallybox-contract*(5) and *tallybox-receipt*(5) describe the two formats.

# COMMANDS

## task

*tallybox task* _PROMPT_ [*--accept* _COMMAND_] [*--tries* _N_] [_FLAGS_]

Has an agent work on staged files. With *--accept* its patch lands if that
command passes, and without it the patch is kept. Piped input joins the prompt.
It ends with what changed, what it cost and the next command, and exits as *run*
does. It takes *CONTRACT FLAGS* and *LAUNCH FLAGS*, all but *--receipt-fd*.

Unless flags say otherwise, it picks the first installed CLI that has a key,
starting with Claude Code, Codex and Gemini CLI. It includes the policies of the
toolchains on PATH and _caches_, and observes commands where the kernel allows. It
only records blocked hosts and usage mismatches, and allows incomplete usage.
Under *--ceiling* it includes no policy, and neither blocked hosts nor incomplete
usage are relaxed. With *--external-owner* the kind is _external_.

*--tries* _N_
	Start up to 64 runs at once on the one workspace, each with its own limits.
	The first to pass *--accept* lands, and the rest are cancelled. If the host
	has changed a tracked file since its check, or is on another branch, it is kept
	and the exit is 123.

*--print*
	Print the plain contract, for *run*, and start nothing.

## run

Launches a contract: a file, stdin for *-*, or one built from the flags under
*CONTRACT FLAGS*. Flags cannot alter a contract file, but *init --from* can.
It takes *LAUNCH FLAGS* too.

SIGINT, SIGTERM, SIGHUP and SIGQUIT reach the command, which has _grace_seconds_
before its whole tree is killed. A closed stdout gives it SIGPIPE. If *tallybox*
gets SIGKILL, the tree still ends, and the clean-up and receipt follow. With a
terminal on stdin and stdout, the command gets a terminal of its own.

## init

Prints the contract that the *CONTRACT FLAGS* mean.

*--from* _CONTRACT_
	Start from this contract. A repeatable flag adds to its field, and another flag
	or a command replaces it. Pipe the result into *tallybox run -*.

## plan

Takes the arguments of *run*, changes nothing, and prints the resolved plan as
JSON, with its _digest_, _mounts_, _skipped_ and _prepared_, the _matches_ of its
globs, each _absent_ deny and protect path, the _credentials_ that it hides, and
the _notices_ that a run would print. A refusal prints
{_reason_, _message_, _required_} and exits 125.

## why

*tallybox why* [_FLAGS_] _PATH_ | _HOST_:_PORT_

Names the rule that decides about a path or a host, and the flag that would allow
it. It takes *CONTRACT FLAGS* and *LAUNCH FLAGS*, needs no command, and changes
nothing. It exits 0 if the run would be allowed, 1 if not, and 125 if the launch
would be refused. A path that holds credentials gets a warning in place of a flag.

*--contract* _FILE_
	Ask about this contract, in place of flags.

*--access* _ACCESS_
	_read_, the default, or _write_.

## verify

*tallybox verify* [*--key* _PUB_] [*--contract* _FILE_] [*--allow-kind* _KIND_] (_RECEIPT_ | _RUN_ID_)...

Prints each authentic receipt's predicate as one line of JSON. *-* is stdin. It
exits 0 if all are authentic, succeeded and were _managed_; 1 if all are
authentic but one did not or was not; 2 if one is forged, damaged, unreadable or
for another contract.

*--key* _PUB_
	Trust this public key, in place of your own. No other key is ever trusted.

*--contract* _FILE_
	Require that each receipt is for exactly these bytes. For a run from flags
	they are what *init* prints.

*--allow-kind* _KIND_
	Also accept an _external_ or _bypass_ boundary. Repeatable.

## show

*tallybox show* [*--key* _PUB_] [*--markdown*] [_RECEIPT_ | _RUN_ID_]

Summarises a receipt for people, by default the latest run's: the outcome and
what to do next, changes, tokens, blocked hosts, and the commands that adopt the
run's commits. Control characters from the command are shown as escapes.

A receipt that another key signed is marked as unverified. One that fails its
check is not shown, and the exit is 1. Scripts should use *verify*.

*--key* _PUB_
	Check the signature with this public key, in place of your own.

*--markdown*
	Print Markdown, for a CI job's page or a pull request.

## diff

*tallybox diff* [*--stat*] [_RECEIPT_ | _RUN_ID_]

Verifies and prints a staged run's patch, by default that of this workspace's
latest. Into a pipe or file it is the signed bytes, which *git apply* takes unless
git converts those files. On a terminal it is coloured, control characters are
escaped, and binary data is left out. Lists follow of the host's ignored files
that would move, and of files that the host would run, such as hooks. It exits
1 if there is no patch, and 2 if it is forged or damaged.

*--stat*
	Print each file's added and removed lines, and those lists.

*--key* _PUB_, *--patch* _FILE_
	As for *apply*.

## apply

*tallybox apply* [_FLAGS_] [_RECEIPT_ | _RUN_ID_]

Verifies a receipt and its patch, by default those of this workspace's latest
run, and lands all of the patch or none. If a landing was cut short, the next
command that starts or reads a run first finishes or undoes it. For a run that was
not staged, it adopts the commits.

It exits 0 if the change is in the workspace. It exits 1 if the run did not
succeed, a file is held for review and not named, a file of the patch has changed
on the host, or a write fails. Another tracked file that has changed, or another
branch, gets a warning. It exits 2 if the receipt, patch or bundle is forged,
damaged or missing.

*--force*
	Apply a run that did not succeed. One that is _review_required_ or
	_apply_conflict_ does not need it. It never overwrites a host's edit, and lands
	no held file.

*--write* _PATH_
	Also land the files that are held for review, at or below this path of the
	workspace. Repeatable.

*--exclude* _PATH_
	Land the patch without what it changes at or below this path, held or not.
	Repeatable.

*--reverse*
	Take the change back, by default the latest that was applied here.

*--commit*
	Also adopt the run's commits, branches, tags and stashes, in submodules too. HEAD
	must be where the run began, and the last commit must follow from it and hold
	what was checked. Otherwise nothing lands.

*--ignored* _PATH_
	Also land the run's files that git ignores, at or below this path of the
	workspace. With *--reverse*, take those back too. Repeatable.

*--key* _PUB_
	Trust this public key, in place of your own.

*--patch* _FILE_, *--bundle* _FILE_
	The run's files, if they are neither in its folder nor beside the receipt.
	*--bundle* implies *--commit*.

*--workspace* _DIR_
	Where to apply it. The default is the run's own workspace, or with *--key* the
	current folder.

## list

*tallybox list* [*--json*]

Prints past runs, the latest last, with their outcome, changed files, observed
tokens, cost, and whether their work has been applied. It checks no signature.

*--json*
	Print a line of JSON for each: _run_id_, _id_, _started_at_, _outcome_, _reason_,
	_folder_, _files_, _tokens_, _cost_usd_, _patch_, _bundle_ and _applied_. What was
	not observed is null, and so is _applied_ where there is nothing to apply.

## prune

*tallybox prune --older-than* _DAYS_ [*--force*]

Removes old runs' folders, and copies of workspaces that have not been used for as
long. It keeps a run that is under way, and one with a patch, commits, or staged
or ignored files that *apply* has not landed.

*--older-than* _DAYS_
	Remove those that began at least this long ago.

*--force*
	Remove unapplied work too.

## keygen

*tallybox keygen* _PATH_ [*--public*]

Writes an Ed25519 private key to _PATH_, with mode 0600, and its public key to
_PATH_.pub. If either exists, it changes nothing and exits 1.

*--public*
	Print the public key of the private key at _PATH_, and write nothing.

## expand

*tallybox expand* _BOUNDARY_ *--revision* _N_ [*--ceiling* _FILE_]

Adds the delta on stdin, such as a receipt's _required_, to a boundary file. The
change is atomic and raises _revision_ by one; of racing writers, one wins. A
delta that is already contained changes nothing and exits 0. A _read-only_
boundary never gains write or network access this way. It prints
{_revision_, _changed_}, or exits 125 if it refuses the delta.

*--revision* _N_
	The revision that you last saw. If the file has another, the exit is 1.

*--ceiling* _FILE_
	Refuse a result that exceeds this ceiling.

## approve

*tallybox approve --key* _KEY_ [*--expires* _SECONDS_] [*--ceiling* _FILE_] _CONTRACT_

Prints a single-use approval of the contract's plan, for *run --approval*. It
covers the resolved contract, the prompt and the executable.

*--key* _KEY_
	The private key whose public half is the ceiling's _approver_.

*--expires* _SECONDS_
	How long the approval lasts, 3600 by default. Its expiry also caps the run's
	wall limit.

*--ceiling* _FILE_
	The ceiling that the run will have.

## qualify

*tallybox qualify* _LANE_ [*--executable* _PATH_] [*--live* [*--model* _MODEL_]]

Checks an installed agent CLI against a scripted provider, at no token cost, and
keeps and prints a record for those exact bytes. The first *run* of a new CLI does
this by itself.

*--executable* _PATH_
	The CLI, if not the one on PATH.

*--live*
	Also do a small assignment against the real provider, which costs tokens. The
	_cursor_, _muse_ and _agy_ lanes need this before their first run.

*--model* _MODEL_
	The model for *--live*.

*--key* _PATH_
	Sign the record with this private key: the one that the runs will use.

*--external-owner* _NAME_, *--allow-bypass*
	Try the CLI under that kind, where namespaces are forbidden. A record made
	unconfined admits only _bypass_ runs.

## doctor

*tallybox doctor* [*--json*]

Tries the real set-up sequence, and prints what works on this host: each kind of
boundary with its gaps, observation, how runs are staged and limited, and each
lane. It gives the fix for what does not work, and exits 1 if a managed run
cannot start.

*--json*
	Print the findings as JSON.

# CONTRACT FLAGS

For *task*, *run*, *plan*, *why* and *init*. Each sets the field of
*tallybox-contract*(5) that is named here.

*--workspace* _DIR_
	_workspace_: the folder to work in.

*--policy* _NAME_
	_boundary.policy_: _workspace-write_ or _read-only_.

*--include* _NAME_
	_boundary.include_: a toolchain, such as _node_, _python_, _rust_ or _go_.
	Repeatable.

*--boundary* _FILE_
	_boundary_: a file that holds the whole boundary.

*--read* _PATH_, *--write* _PATH_
	_boundary.grants_: more to read, or to read and write. Repeatable.

*--scratch* _PATH_
	_boundary.grants_: more to read and change, with the changes discarded. Repeatable.

*--deny* _PATH_
	_boundary.deny_: a path to hide. Repeatable.

*--protect* _PATH_
	_boundary.protect_: a path to keep read-only. Repeatable.

*--deny-glob* _PATTERN_, *--protect-glob* _PATTERN_
	The same for all that a line of a _.gitignore_ matches. Repeatable.

*--allow* _HOST_
	_boundary.network_: a host to reach. Repeatable.

*--service* _NAME_=_URL_[,_KEY_=_VALUE_...]
	_boundary.services_: a server to use with a key that stays outside. Each _KEY_
	is _key_env_, _key_file_, _header_, _env_, or one of any number of _allow_.
	Repeatable.

*--publish* [_HOST_PORT_:]_PORT_
	_boundary.publish_: a server inside that the host may reach. Repeatable.

*--connect* _SOCKET_
	_boundary.grants_: a Unix socket of the host to connect to. Repeatable.

*--feature* _NAME_
	_boundary.features_: _debug_ or _namespaces_. Repeatable.

*--env* _NAME_[=_VALUE_]
	_env_, or without a value _pass_env_. Repeatable.

*--stage* _MODE_
	_stage_: _off_, _keep_ or _apply_.

*--pristine* _PATH_, *--pristine-glob* _PATTERN_
	An entry of _accept.pristine_. Repeatable.

*--accept* _COMMAND_
	_accept.command_: a check, which *sh -c* runs.

*--accept-on* _FILES_
	_accept.on_: _tree_ or _commit_.

*--require-changes*
	_accept.require_changes_, as _unignored_.

*--allow-no-changes*
	_accept.require_changes_, as false.

*--observe* _WHAT_
	_observe_: _commands_ or _denials_. Repeatable.

*--timeout* _SECONDS_
	_limits.wall_seconds_.

*--cpu-seconds* _SECONDS_
	_limits.cpu_seconds_.

*--memory-bytes* _N_
	_limits.memory_bytes_.

*--disk-bytes* _N_
	_limits.disk_bytes_.

*--agent* _LANE_, *--model* _MODEL_
	_agent.lane_ and _agent.model_, in place of a command.

*--prompt* _TEXT_, *--prompt-file* _FILE_
	_agent.prompt_ and _agent.prompt_file_.

*--output-schema* _FILE_
	_agent.output_schema_.

*--effort* _LEVEL_, *--delegation* _MODE_, *--interactive*
	_agent.effort_, _agent.delegation_ and _agent.interactive_.

*--mcp* _NAME=COMMAND_, *--mcp-socket* _NAME=PATH_, *--mcp-service* _NAME=SERVICE_
	An entry of _agent.mcp_. The command is run by *sh -c*.

*--skills* _DIR_
	An entry of _agent.skills_.

*--tokens* _N_
	_limits.tokens_.

*--cost-usd* _DOLLARS_
	_limits.cost_usd_.

*--on-usage-mismatch* _ACTION_
	_agent.on_usage_mismatch_.

*--api* _API_, *--platform* _NAME_, *--region* _REGION_, *--project* _ID_
	The keys of _provider_ that have those names.

*--provider-url* _URL_, *--provider-key-file* _FILE_, *--keyless*
	_provider.url_, _provider.key_file_ and _provider.keyless_.

*--model-alias* _NAME_=_MODEL_
	An entry of _provider.aliases_. Repeatable.

*--price* _MODEL_=_INPUT_,_OUTPUT_[,_READ_[,_WRITE_]]
	An entry of _provider.prices_. The last two are the cache's. Repeatable.

*--client-tool* _TYPE_
	An entry of _provider.client_tools_. Repeatable.

*--allow-incomplete-usage*
	_provider.allow_incomplete_usage_.

# LAUNCH FLAGS

For *task*, *run*, *plan* and *why*.

*--receipt* _PATH_
	Also write the receipt here. A destination that cannot be written is refused
	before the launch.

*--receipt-fd* _N_
	Also write the receipt to this descriptor. It reaches end of file once the
	run is cleaned up, even after a SIGKILL.

*--events* _PATH_, *--events-fd* _N_
	Write JSON lines to this file or descriptor as things happen. See
	*tallybox-events*(5).

*--sync*
	Have each copy of the receipt on the disk before the exit, so that a power cut
	cannot lose it. If that fails, so does the run.

*--key* _PATH_
	Sign with this private key. It may be a pipe, such as _/dev/fd/3_.

*--ceiling* _FILE_
	Refuse a launch that exceeds this ceiling, and stop the run if the file is
	narrowed.

*--approval* _FILE_
	What *approve* printed for this plan.

*--external-owner* _NAME_
	Allow the _external_ kind, and name who isolates this machine.

*--allow-bypass*
	Allow the _bypass_ kind, which confines nothing.

*--stream*
	Put an agent's raw event stream on stdout, in place of its answer.

*--quiet*
	Print no notices or progress.

# EXIT STATUS

For *run*, 0 means _succeeded_ and nothing else does. A command can itself exit
123 to 127; the receipt tells the two apart.

*123*
	_rejected_: it ran, but the result does not count.

*124*
	_stopped_: it reached a limit, or lost its authority.

*125*
	_refused_: it never ran. As in a shell, *126* is a program that cannot be
	executed and *127* one that was not found.

*128*+_N_
	_cancelled_ by signal _N_, or _failed_ because the command died of it.

other
	_failed_: the command's own status, or 1 for an agent.

*plan*, *expand*, *approve* and *qualify* also exit 125 to 127 for a refusal. A
mistake on the command line is such a refusal for *run* and *plan*, and exit 2 for
the other commands.

# ENVIRONMENT

*XDG_CONFIG_HOME*, *XDG_STATE_HOME*
	See *FILES*. They default to _~/.config_ and _~/.local/state_.

*ANTHROPIC_API_KEY*, *OPENAI_API_KEY*, *GEMINI_API_KEY*
	The provider's key, unless the contract names another source. It stays
	outside the sandbox. Without the first, *ANTHROPIC_AUTH_TOKEN* is sent as a
	bearer token. Claude Code also takes *CLAUDE_CODE_OAUTH_TOKEN*. Each
	platform has variables of its own, which _docs/providers.md_ lists.

*ANTHROPIC_BASE_URL*, *OPENAI_BASE_URL*, *GOOGLE_GEMINI_BASE_URL*
	Where the gateway sends model calls, unless the contract has _provider.url_.

*HTTPS_PROXY*, *HTTP_PROXY*, *ALL_PROXY*, *NO_PROXY*
	Your own proxy, which then carries the allowed connections and model calls.

*CURL_CA_BUNDLE*, *SSL_CERT_FILE*, *SSL_CERT_DIR*
	The authorities for the provider's certificate.

*NO_COLOR*
	If set and not empty, *show* uses no colour on a terminal.

# FILES

_$XDG_CONFIG_HOME/tallybox/key_, _key.pub_
	Your signing key and its public half, made at first use. If the key is lost,
	the old public half is kept as _key.pub.old-_\*.

_$XDG_STATE_HOME/tallybox/runs/RUN_ID/_
	A run's _receipt.json_, _changes.patch_, masked agent stream, git bundle and
	acceptance check's output, and _applied.json_ once its work has landed. Its
	ignored files are in _ignored/_, and those that they replaced in _replaced/_. A
	session's changed files are in _staged/_, and the output of a check with its own
	files as they were in _pristine/_. A staged run's new git directories are in
	_repositories/_. Only *prune* removes a run's folder.

_$XDG_STATE_HOME/tallybox/copies/_, _ignored/_
	Up to ten copies of workspaces, which staged runs and checks reuse, and a list
	of each workspace's runs that keep ignored files.

_$XDG_STATE_HOME/tallybox/git-snapshots/_
	Up to eight snapshots of repositories' history without the hidden files.

_$XDG_STATE_HOME/tallybox/applying/_, _landing/_
	The journal of each landing that is under way, and a link to its workspace.

_$XDG_STATE_HOME/tallybox/qualifications/_, _digests/_, _approvals/_
	The records of *qualify*, a cache of programs' digests, and the approvals
	that have been used.

_PREFIX/share/tallybox/_
	The policies, the JSON schemas, and an AppArmor profile for hosts that
	restrict user namespaces.

# EXAMPLES

Run the tests with a secret hidden, and read what happened:

```
tallybox run --deny .env --timeout 600 -- make test
tallybox show
```

Keep a contract, see what it would mount, and go on only if its receipt holds:

```
tallybox init --policy read-only -- make test > contract.json
tallybox plan contract.json | jq -r '.mounts[].path'
tallybox run --receipt ../receipt.json contract.json
tallybox verify --contract contract.json ../receipt.json | jq .resources
```

Let an agent work within a token budget:

```
tallybox run --agent claude-code --model claude-sonnet-4-6 \\
    --tokens 2000000 --prompt 'Make the failing test pass.'
```

# SEE ALSO

*tallybox-contract*(5), *tallybox-receipt*(5), *tallybox-lane*(5), *tallybox-events*(5).
In the source, _SECURITY.md_ has what is trusted and the known gaps, and _docs/_
a page for each topic.

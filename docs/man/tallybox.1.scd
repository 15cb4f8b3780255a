tallybox(1)

# NAME

tallybox - run a command or a coding agent in a sandbox, and get a signed receipt

# SYNOPSIS

*tallybox task* _PROMPT_ [*--accept* _COMMAND_] [_FLAGS_]++
*tallybox run* [_FLAGS_] *--* _CMD_...++
*tallybox run* [_FLAGS_] *--agent* _LANE_ *--prompt* _TEXT_++
*tallybox run* [_FLAGS_] _CONTRACT_++
*tallybox* _COMMAND_ [_ARGUMENTS_]++
*tallybox* [_COMMAND_] *--help* | *--help-all*++
*tallybox --version*

# DESCRIPTION

*tallybox* runs one command in the sandbox that a JSON contract describes, and
signs a receipt of the run. By default the command can read the system
directories and write the current directory, which is its workspace. It has an
empty home, a private _/tmp_ and no network. Stdout belongs to the command, and
*tallybox* writes its own messages to stderr.

After a command's name, *--help* shows the common flags in groups, and
*--help-all* shows every flag. By themselves they list the commands, the second
with their arguments. Below, _RUN_ is a run's id or the path of its receipt.

# COMMANDS

## task

*tallybox task* _PROMPT_ [*--accept* _COMMAND_] [*--tries* _N_] [_FLAGS_]

Has an agent work in a copy of the workspace. With *--accept* the patch lands if
that command passes, and without it the patch is kept. Piped input joins the
prompt. It takes *CONTRACT FLAGS* and *LAUNCH FLAGS*, except *--receipt-fd*.

Unless flags say otherwise, it picks the first installed CLI that has a key,
starting with Claude Code, Codex and Gemini CLI. It includes _caches_ and the
policies of the toolchains on PATH. It only records blocked hosts and usage
mismatches, and it allows incomplete usage. Under *--ceiling* it includes no
policy, and relaxes neither blocked hosts nor incomplete usage. With
*--external-owner* the kind is _external_.

*--tries* _N_
	Start up to 64 runs at once, each with its own limits and budget. The first to
	pass *--accept* lands, and the rest are cancelled.

*--print*
	Print the contract, and start nothing.

## run

Launches a contract from a file, from stdin for *-*, or from *CONTRACT FLAGS*. It
also takes *LAUNCH FLAGS*. To alter a contract file with flags, use *init --from*.

SIGINT, SIGTERM, SIGHUP and SIGQUIT reach the command, which has _grace_seconds_
before all its processes are killed. A closed stdout gives it SIGPIPE. If
*tallybox* gets SIGKILL, the run is still ended, cleaned up and signed.

If stdin and stdout are a terminal, a plain command gets a terminal of its own,
with resizing and job control. If Ctrl-C was the last key before it ended, the run
is _cancelled_.

## init

Prints the contract that the *CONTRACT FLAGS* mean.

*--from* _CONTRACT_
	Start from this contract. A flag for a list adds to it, and any other flag or a
	command replaces its field.

## plan

Takes the arguments of *run*, changes nothing, and prints the resolved plan as
JSON. That includes its _digest_, _mounts_, _skipped_ and _prepared_ grants, the
_matches_ of globs, _absent_ denied and protected paths, hidden _credentials_ and
_notices_. A refusal prints {_reason_, _message_, _required_}.

## why

*tallybox why* [_FLAGS_] _PATH_ | _HOST_:_PORT_

Names the rule that decides about a path or a host, and the flag that would allow
it. It takes *CONTRACT FLAGS* and *LAUNCH FLAGS*, and runs nothing. It exits 0 if
the access would be allowed, 1 if not, and 125 if the launch would be refused.

*--contract* _FILE_
	Ask about this contract, in place of flags.

*--access* _ACCESS_
	Ask about _read_, the default, or _write_.

## verify

*tallybox verify* [_FLAGS_] _RUN_...

Prints the predicate of each authentic receipt as one line of JSON. *-* is stdin.
It exits 0 if every run succeeded in a _managed_ sandbox, 1 if all are authentic
but one did not, and 2 if one is forged, damaged, unreadable or for another
contract.

*--key* _PUB_
	Trust only this public key, in place of your own.

*--contract* _FILE_
	Require that each receipt is for exactly these bytes. For a run from flags, they
	are what *init* prints.

*--allow-kind* _KIND_
	Also accept an _external_ or _bypass_ boundary. Repeatable.

## show

*tallybox show* [_FLAGS_] [_RUN_]

Summarises a run for people, by default the latest, and says what to do next. A
receipt that another key signed is marked as unverified, and one that fails its
check gives exit 1. Scripts should use *verify*.

*--key* _PUB_
	As for *verify*.

*--markdown*
	Print Markdown, for a CI job's page or a pull request.

## diff

*tallybox diff* [_FLAGS_] [_RUN_]

Verifies and prints a staged run's patch, by default this workspace's latest. A
pipe or file gets the signed bytes. A terminal gets colour, escaped control
characters and no binary data, and then lists of the ignored files that would move
and the files that the host would run. It exits 1 if there is no patch, and 2 if
it is forged or damaged.

*--stat*
	Print each file's count of added and removed lines, and those lists.

*--key* _PUB_, *--patch* _FILE_
	As for *apply*.

## apply

*tallybox apply* [_FLAGS_] [_RUN_]

Verifies a receipt and its patch, by default this workspace's latest, and lands
all of the patch or none. For a run that was not staged, it adopts the commits.

It exits 1 if the run did not succeed, a file that is held for review is not
named, a file of the patch has changed on the host, or a write fails. It exits 2
if the receipt, patch or bundle is forged, damaged or missing.

Each _PATH_ below is relative to the workspace, covers all that is under it, and
may be repeated.

*--force*
	Apply a run that did not succeed, which _review_required_ and _apply_conflict_
	do not need. It never overwrites your edit or lands a held file.

*--write* _PATH_
	Also land the files there that are held for review.

*--exclude* _PATH_
	Land the patch without its changes there.

*--ignored* _PATH_
	Also land, or take back, the run's files there that git ignores.

*--reverse*
	Take the change back, by default the latest that was applied here.

*--commit*
	Also adopt the run's commits, branches, tags and stashes, in submodules too.
	Nothing lands unless HEAD is where the run began, and the last commit follows
	from it and holds exactly the tracked files and the patch.

*--key* _PUB_
	As for *verify*.

*--patch* _FILE_, *--bundle* _FILE_
	Name the run's files, if they are neither in its directory nor beside the
	receipt. *--bundle* implies *--commit*.

*--workspace* _DIR_
	Apply it here. The default is the run's workspace, or with *--key* the current
	directory.

## list

Prints past runs, the latest last. It checks no signature.

*--json*
	Print a line for each, with _run_id_, _id_, _started_at_, _outcome_, _reason_,
	_folder_, _files_, _tokens_, _cost_usd_, _patch_, _bundle_ and _applied_. A
	field is null if it was not observed, or there is nothing to apply.

## prune

Removes old runs, and unused copies and snapshots of workspaces. It keeps a run
that is under way, or whose patch, commits or ignored files have not landed.

*--older-than* _DAYS_
	Remove what is at least this old. It is required.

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

Adds the delta on stdin, such as a receipt's _required_, to a boundary file, and
prints {_revision_, _changed_}. The delta's paths are absolute. The change is
atomic and synced, and raises _revision_ by one. A delta that the file already
contains changes nothing and exits 0, at any revision. One that is malformed or
denied, or that would let a _read-only_ boundary write or connect, exits 125.

*--revision* _N_
	Exit 1 if the file has another revision. Of racing writers, one wins.

*--ceiling* _FILE_
	Refuse a result that exceeds this ceiling. Relative paths in the boundary are
	compared only at launch.

## approve

*tallybox approve --key* _KEY_ [_FLAGS_] _CONTRACT_

Prints a single-use approval of the contract's plan, for *run --approval*.

*--key* _KEY_
	Sign with the private key of the ceiling's _approver_.

*--expires* _SECONDS_
	Set how long it lasts, by default 3600. That also caps the run's wall limit.

*--ceiling* _FILE_
	Name the ceiling that the run will have.

## qualify

*tallybox qualify* _LANE_ [_FLAGS_]

Checks an installed agent CLI against scripted replies, whatever is on record, and
keeps and prints a signed record for its exact bytes.

*--executable* _PATH_
	Check this CLI, in place of the one on PATH.

*--live*, *--model* _MODEL_
	Also do one small assignment with the real provider, which costs tokens.

*--key* _PATH_
	Sign with the private key that the runs will use.

*--external-owner* _NAME_, *--allow-bypass*
	Try the CLI under that kind. The record admits no run of a stronger kind.

## doctor

Tries the real set-up, and prints what works on this host, the state of each lane,
and the fix for what does not work. It exits 1 if a managed run cannot start.

*--json*
	Print the findings as JSON.

# CONTRACT FLAGS

These are for *task*, *run*, *plan*, *why* and *init*. Each sets the field of
*tallybox-contract*(5) that is named below it. A flag that adds to a list or an
object may be repeated.

*--workspace* _DIR_, *--stage* _MODE_, *--observe* _WHAT_
	_workspace_, _stage_ and _observe_.

*--env* _NAME_[=_VALUE_]
	_env_, or without a value _pass_env_.

*--boundary* _FILE_
	_boundary_, as the path of a file.

*--policy* _NAME_, *--include* _NAME_, *--feature* _NAME_
	_boundary.policy_, _boundary.include_ and _boundary.features_.

*--read* _PATH_, *--write* _PATH_, *--scratch* _PATH_, *--connect* _SOCKET_
	_boundary.grants_, with that access.

*--deny* _PATH_, *--deny-glob* _PATTERN_, *--protect* _PATH_, *--protect-glob* _PATTERN_
	_boundary.deny_ and _boundary.protect_.

*--allow* _HOST_, *--publish* [_HOST_PORT_:]_PORT_
	_boundary.network_ and _boundary.publish_.

*--service* _NAME_=_URL_[,_KEY_=_VALUE_...]
	_boundary.services_. Each _KEY_ is a field of the service, and _allow_ may recur.

*--accept* _COMMAND_, *--accept-on* _FILES_
	_accept.command_, which *sh -c* runs, and _accept.on_.

*--pristine* _PATH_, *--pristine-glob* _PATTERN_
	_accept.pristine_.

*--require-changes*, *--allow-no-changes*
	_accept.require_changes_, as _unignored_ and as false.

*--timeout* _SECONDS_
	_limits.wall_seconds_.

*--cpu-seconds* _SECONDS_, *--memory-bytes* _N_, *--disk-bytes* _N_, *--tokens* _N_, *--cost-usd* _DOLLARS_
	The fields of _limits_ with those names.

*--agent* _LANE_
	_agent.lane_, in place of a command.

*--model* _MODEL_, *--effort* _LEVEL_, *--prompt* _TEXT_, *--prompt-file* _FILE_, *--output-schema* _FILE_, *--skills* _DIR_, *--delegation* _MODE_, *--interactive*, *--on-usage-mismatch* _ACTION_
	The fields of _agent_ with those names.

*--mcp* _NAME=COMMAND_, *--mcp-socket* _NAME=PATH_, *--mcp-service* _NAME=SERVICE_
	_agent.mcp_. The command is run by *sh -c*.

*--api* _API_, *--platform* _NAME_, *--region* _REGION_, *--project* _ID_, *--keyless*, *--allow-incomplete-usage*
	The fields of _provider_ with those names.

*--provider-url* _URL_, *--provider-key-file* _FILE_
	_provider.url_ and _provider.key_file_.

*--model-alias* _NAME_=_MODEL_, *--client-tool* _TYPE_
	_provider.aliases_ and _provider.client_tools_.

*--price* _MODEL_=_INPUT_,_OUTPUT_[,_CACHE_READ_[,_CACHE_WRITE_]]
	_provider.prices_.

# LAUNCH FLAGS

These are for *task*, *run*, *plan* and *why*.

*--receipt* _PATH_, *--receipt-fd* _N_
	Also write the receipt here. An unwritable path is refused before the launch. The
	descriptor reaches end of file once the run is cleaned up, even after a SIGKILL.

*--events* _PATH_, *--events-fd* _N_
	Write *tallybox-events*(5) here.

*--sync*
	Sync each copy of the receipt to the disk before the exit, or else fail.

*--key* _PATH_
	Sign with this private key. It may be a pipe, such as _/dev/fd/3_.

*--ceiling* _FILE_, *--approval* _FILE_
	Run under this ceiling, and with what *approve* printed.

*--external-owner* _NAME_
	Allow the _external_ kind, and name who isolates this machine.

*--allow-bypass*
	Allow the _bypass_ kind, which confines nothing.

*--stream*
	Put an agent's raw event stream on stdout, in place of its answer.

*--quiet*
	Print no notices or progress.

# EXIT STATUS

For *run* and *task*, only 0 means _succeeded_. A command can itself exit with 123
to 127, and the receipt tells the two apart.

*123*
	The run was _rejected_: it ran, but the result does not count.

*124*
	It was _stopped_, because it reached a limit or lost its authority.

*125*, *126*, *127*
	It was _refused_, and never ran. As in a shell, the last two mean a program that
	cannot be executed and one that was not found.

*128*+_N_
	It was _cancelled_ by signal _N_, or the command died of that signal.

Any other status means _failed_, and is the command's own, or 1 for an agent.
*plan*, *expand*, *approve* and *qualify* also exit 125 to 127 for a refusal. A
mistake on the command line is a refusal for *run* and *plan*, and exit 2 for the
other commands.

# ENVIRONMENT

*ANTHROPIC_API_KEY*, *OPENAI_API_KEY*, *GEMINI_API_KEY*
	The provider's key, unless the contract names another source. Without the first,
	*ANTHROPIC_AUTH_TOKEN*, or else for Claude Code *CLAUDE_CODE_OAUTH_TOKEN*, is sent
	as a bearer token. Codex also takes *CODEX_API_KEY*.

*ANTHROPIC_BASE_URL*, *OPENAI_BASE_URL*, *GOOGLE_GEMINI_BASE_URL*
	The provider's address, unless the contract has _provider.url_.

*HTTPS_PROXY*, *ALL_PROXY*, *HTTP_PROXY*, *NO_PROXY*
	Your own proxy, which then carries allowed connections and the calls to services
	and providers. *HTTP_PROXY* comes first for plain HTTP and port 80, and so does a
	lower-case spelling. *NO_PROXY* takes domains, addresses and CIDR blocks. The
	command sees none of these, so the proxy's password stays outside.

*CURL_CA_BUNDLE*, *SSL_CERT_FILE*, *SSL_CERT_DIR*
	The certificate authorities for services, providers and an HTTPS proxy. The
	command's own clients need a grant and a variable of their own.

*NO_COLOR*
	Turns colour off, if it is not empty.

# FILES

The key is in _$XDG_CONFIG_HOME/tallybox_, by default _~/.config/tallybox_:

_key_, _key.pub_
	Your signing key and its public half, made at first use. If the key is lost, the
	old public half is kept as _key.pub.old-_\*.

The state is in _$XDG_STATE_HOME/tallybox_, by default _~/.local/state/tallybox_:

_runs/RUN_ID/_
	The run's directory, which only *prune* removes. It has _receipt.json_,
	_changes.patch_, _git.bundle_, a _git-N.bundle_ for each further repository, an
	agent's _stream.jsonl_, the other logs, and _applied.json_ once the work has
	landed. The run's ignored files are in _ignored/_, those that they replaced in
	_replaced/_, a session's files in _staged/_, the second check's output in
	_pristine/_, and new git directories in _repositories/_.

_copies/_, _git-snapshots/_, _ignored/_
	Up to ten copies of workspaces, up to eight snapshots of git history without
	hidden files, and lists of the runs that keep ignored files.

_applying/_, _landing/_
	The journals of landings that are under way.

_qualifications/_, _digests/_, _approvals/_
	The records of *qualify*, cached digests of programs, and used approvals.

_PREFIX/share/tallybox_ has the policies, the JSON schemas and an AppArmor profile.

# EXAMPLES

Run the tests with a secret hidden, and read what happened:

```
tallybox run --deny .env --timeout 600 -- make test
tallybox show
```

Keep a contract, see what it would mount, and verify its receipt:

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

*tallybox-contract*(5), *tallybox-receipt*(5), *tallybox-lane*(5),
*tallybox-events*(5), and in the source _SECURITY.md_ and the guides in _docs/_.

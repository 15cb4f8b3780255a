tallybox-receipt(5)

# NAME

tallybox-receipt - the signed record of a tallybox run

# DESCRIPTION

Every *tallybox run* leaves a receipt, refusals included. It appears whole or not
at all, after the command's last process is gone. A missing receipt always means
failure. If the key that *--key* names cannot be used, the refusal is signed with
the default key.

A receipt is a DSSE envelope with one Ed25519 signature, around an in-toto
Statement v1. The statement's subject is _contract_, with the SHA-256 of the
bytes that were read, and its predicate type is _urn:tallybox:receipt:v1_.
Approvals and qualification records have other types, and never pass for a
receipt. The _keyid_ is the key's SSH fingerprint; it never chooses a key.

Keys are PEM files as *openssl*(1) writes them: unencrypted PKCS#8, and SPKI. A
receipt or key that was saved again with other white space, CRLF or a byte-order
mark still works.

*tallybox* puts no credential or environment value in a receipt. Where the run
quotes a value of _env_ or _pass_env_, it is written as ${NAME}, unless it is an
ordinary one such as _test_ or _3000_. The paths of changes and grants are
verbatim.

# PREDICATE

*tallybox verify* prints the predicate, and _share/tallybox/receipt.schema.json_
is its schema. Every field is always present. _null_ means not observed; it
never means clean or zero. Readers must allow for new fields and reasons. A byte
that is not UTF-8 is written as \\xNN.

*run_id*, *id*
	The name of the run's folder, and the contract's label.

*started_at*, *finished_at*
	RFC 3339 times in UTC.

*outcome*, *reason*, *message*
	See *OUTCOMES*. The message is for people; do not parse it.

*exit*
	The command's *code* or the *signal* that ended it. The other is null.

*launch*
	The plan's *digest*, *argv*, *cwd*, *env_names*, and the *executable* with its
	*path* and *sha256*.

*boundary*
	Its *kind*, *revision*, external *owner* and resolved *grants*, each with
	*path*, *access*, *scope* and perhaps *optional*. *skipped* and *prepared* list
	the paths of absent grants. It may be null in a refusal.

*enforcement*
	What was in force: *namespaces*, *landlock_abi*, *seccomp* and the
	boundary's *features*. *limits* is _cgroup_ if the command ran in a cgroup of
	its own, and else _sampled_. *gaps* names
	what this kernel and kind leave open: _device_ioctl_ below Landlock ABI 5, and
	_host_sockets_ below 9. The _external_ kind adds _truncation_ below 3,
	_host_signals_ and _abstract_sockets_ below 6, and always _file_metadata_.
	_commands_ says that an agent's could not be observed, _command_exits_ that
	their exits could not, and _command_integrity_ that the boundary's features
	would let the run falsify them.

*required*
	The *grants* and *network* that the boundary lacked, and any *features*,
	*services* and *publish*, as a delta for *tallybox expand*. A feature is there
	if the run failed after a system call that it would have allowed. The rest comes
	from the contract's needs, from blocked connections, and from the *denials* of
	a run that did not succeed. It never comes from the command's text.

*stdout*, *stderr*
	The count of *bytes*, their *sha256*, and whether a limit *truncated* them.
	A command's own terminal counts as *stdout*, and *stderr* is then null unless
	it was redirected.

*resources*
	*wall_ms*, *user_ms* and *system_ms* for the whole tree, and *max_rss_bytes*
	for its largest process.

*network*
	For each *destination*: whether it was *allowed*, *connections*, *bytes_out*
	and *bytes_in*. Destinations past the first 1,000 are summed under \*. It is
	null unless the kind is _managed_. A name without a port is a refused look-up.

*services*
	For each service's *name* and *url*: the *requests* that were sent on, those
	that were *blocked*, and the *bytes_out* and *bytes_in* of their bodies.

*published*
	For each *port* and *host_port*: *connections*, *bytes_out* and *bytes_in*.

*commands*
	The programs that the kernel started, if the contract observes them: their
	*count*, and a *list* of up to 1,000 in the order of their start. If it is
	*truncated*, those nearest to the first command are kept. The *log*, with its
	*path* and *sha256*, has a line for every start and every exit. *complete* is
	false if an entry is not *confirmed*, as under a debugger, or may be missing
	from the log, which ends at 1 GiB.

	An entry has an *index* from 1, the index of the *parent* that started it, and
	as its *process* that of the first command that the same process ran. *parent*
	is null if all its ancestors had ended. *argv*, *executable* and *cwd* are as
	the kernel ran them, so a script shows its interpreter. *argv_truncated* says
	that only the log has all of it. *started_ms* counts from the run's start, *exit*
	is that of the process, and *descendants* counts all that it led to.

*denials*
	The paths that exist on the host and that the boundary kept from the command
	or the check, if the contract observes them, the likeliest cause of a failure
	first. Each has a *path*, an *access* and a *count* of attempts. A file that
	could not be made or removed shows as its folder. The *cause* is _not_granted_
	or _protected_, which a grant can meet; _credential_, for which none is
	suggested; _denied_; or _never_, as for a path beyond the ceiling. *routine*
	marks one that programs look for whatever their task. At most 200 of those are
	listed, and 800 others.

*changes*
	The *count* of changes under the write grants, and up to 10,000 *files*;
	*truncated* says that there are more. Each has a *path*, relative if it is in
	the workspace, a *kind* of _added_, _modified_ or _deleted_, and a *sha256* or
	null. A path that is not UTF-8 also has its exact bytes in *path_hex*.

	Where git was asked, as it is in a repository, *ignored* counts the changes to
	files that it ignores. Their entries have *ignored* too, and are the first to
	be left out.

*stage*
	For a staged run: the path of its *patch*, and that file's *sha256*, which is
	also the statement's second subject, _changes.patch_. *applied* says whether the
	run itself landed it in the *workspace*. *method* is _copy_, or _overlay_ where
	the workspace was too large to copy whole.
	*object_format* is that of the patch's ids. The run, or its last check, saw all
	that the host had written by *since_us*, in microseconds since 1970. *branch* is
	the ref that the host's HEAD named at launch, or null.

	*review* lists each *path* that *tallybox apply* lands only when it is named. Its
	*cause* is _protected_, or _check_ for one of the check's own files. Two more are
	among the run's ignored files, and hold nothing up: _ignored_ is a protected path,
	and _credential_ would replace a hidden file.

	*files* lists every *path* of the patch, with its version *before* and *after*:
	null, or a *type* of _file_, _executable_ or _link_ and a *sha256*.
	*host_changed* marks one that the host edited during the run. *closed* lists the
	denied and protected paths. *left_out* names the first 100 of *left_out_count*
	things that a patch cannot carry, each with a *kind*: _fifo_, _socket_,
	_empty_folder_, _permissions_, _hard_link_, _git_directory_, _long_path_ or
	_protected_. The kind _ignored_ is the top of what the run wrote and git ignores,
	and _ignored_deletion_ is the host's ignored files, which it deleted in vain.

	*moves* lists the host's files and folders that no patch may hold, and that the
	landing renames. *from* and *to* each have a *path*. *to* is null for the _.git_
	file of a submodule that the run removed.

*git*
	The *base* commit at launch and the *head* commit inside; the path of the
	*bundle* that holds new commits and stashes, with its *bundle_sha256*; and the
	shell commands that *adopt* them on the host. *dirty* says whether the working
	tree differs from *head*, untracked files included. It is null for a plain
	command that has no *accept* and moved no ref, which does not pay for it.
	*edited_hooks* lists the folders named by _core.hooksPath_ that the run changed.

	*repositories* has what *apply* adopts, for each repository in the workspace that
	has new work: its relative *root*, its *bundle* and *bundle_sha256*, the *base*
	and *base_branch* at launch, and the *head* and *branch* at the end. Each of its
	new or moved *refs* has a *name*, an *id*, and its *base* or null. Each of its
	*stashes* has an *id* and a *message*.

*usage*
	What the gateway *observed*, and what the agent *reported*. Each has
	*input_tokens*, *cache_read_tokens*, *cache_write_tokens* and
	*output_tokens*, which are disjoint and sum to *total_tokens*. Output includes
	reasoning. The first adds *requests*, *models*, and whether it is *complete*.

	It also has *cost_usd*, the price of the counted tokens, which is null if a
	model has no price, and *list_prices_date*, the day of the shipped prices.
	*upper_bound* is the total plus the most that each
	uncounted reply can have used, and is null if one of those has no bound.
	*by_model* has the five counts, *requests* and *cost_usd* for each model that
	used tokens, under the name that its replies gave. A premium tier is added to
	that name, as in _gpt-5.5+fast_.

*agent*
	The *lane*, *version*, *model*, *effort*, *session_id*, and a *qualification*
	of _scripted_ or _live_. *stream* describes the stored event stream, in which
	values are masked, as *stdout* does.

	As the agent reported them: the *result*, which is text or the JSON value that
	fitted the schema, and *commands*, each a *command* with its *exit_code*.
	Up to 10,000 commands and 4 MiB of their text are listed, and
	*commands_truncated* says that there were more.

	Where commands are observed, each has the *index* and *exit* of the one that the
	kernel ran for it. *observed* is true if there is one and its status is not
	another than was reported, and null if that cannot be told. *unreported* has up
	to 100 shell commands that the agent ran and did not report. What the lane cannot report is
	null, and in an interactive run that is all of this, the session and the stream.

	These appear only where the contract asked for them: *lane_file*, with its
	*path* and *sha256*; the names of the *skills*; *delegation*; *interactive*;
	and *mcp*, which gives each server's *name* and *kind*, whether it *started*,
	and its *calls*, each a *tool* with a *count*. Starts and calls are reported
	from inside the sandbox.

*acceptance*
	The *command*, *exit*, *stdout* and *stderr* of the contract's check, and what
	it ran *on*. If it failed, *tail* is the end of its output. If it ran again with
	its own files as they were, *pristine* has that *exit*, *stdout*, *stderr* and
	*tail*.

# OUTCOMES

Where several apply, the first here wins. A request that the gateway refuses
decides the reason, not the CLI's error that follows it. *tallybox*(1) has the
exit codes, and *tallybox show* says what to do about each reason.

## refused

*invalid_contract*
	The contract, a file that it names, or the flags cannot be used.
*path_missing*
	A path that must exist does not.
*path_escapes*
	A link in a writable place leads out of the boundary.
*boundary_required*
	The launch needs more than the boundary has.
*boundary_denied*
	No expansion could meet the need.
*stale_revision*
	The boundary is not at the required revision.
*workspace_busy*
	Another agent run writes to this workspace or state.
*port_busy*
	A port to publish at is in use on the host, or is only for root.
*exceeds_ceiling*
	The launch asks for more than its ceiling.
*kind_not_allowed*
	The command line does not confirm a weaker kind.
*approval_required*, *approval_invalid*, *approval_used*
	The approval is missing, is not for this plan or has expired, or is spent.
*executable_missing*, *executable_mismatch*
	The program cannot be run, or is not the one required.
*lane_unsupported*, *lane_unqualified*
	There is no such lane, or the installed CLI did not qualify.
*price_unknown*
	Under _limits.cost_usd_, a model that the contract names has no price.
*credential_missing*
	There is no key for the provider or for a service.
*enforcement_unavailable*
	This host or kind cannot enforce a rule.
*launcher_error*
	*tallybox* itself failed before the command started.

## cancelled

*cancelled*, *launcher_killed*
	*tallybox* got SIGINT, SIGTERM or SIGHUP, or was killed.

## stopped

*wall_limit*, *idle_limit*, *output_limit*, *memory_limit*, *process_limit*, *tmp_limit*, *cpu_limit*, *disk_limit*, *token_budget*, *cost_budget*
	The run reached that limit.
*boundary_revoked*
	The boundary or ceiling file no longer allows what the run holds.
*protection_lost*
	The host removed or replaced a denied or protected path.

## failed

*exit_status*, *signal*
	The command exited with another status than 0, or died of a signal.
*agent_error*
	The agent or its provider reported an error.
*mcp_failed*
	An MCP server of the contract did not start.

## rejected

*boundary_required*
	A connection was blocked, or the gateway refused an endpoint or a tool.
*protected_path_created*
	The command created a denied or protected path, or under the _external_ kind
	changed one. For a policy's protected names, a staged run is _review_required_.
*identity_missing*, *identity_mismatch*
	The CLI's version, model or effort is unknown, or is not the contract's.
*usage_missing*, *usage_incomplete*, *usage_mismatch*
	Token counts are absent, cut short, or disagree.
*price_unknown*
	Under _limits.cost_usd_, the run asked for a model that has no price.
*result_missing*, *result_schema*
	There is no answer, or it does not fit the schema.
*delegation_attempted*
	The agent tried to start another agent.
*no_changes*, *acceptance_failed*
	The contract's _accept_ was not met.
*git_unsaved*
	New commits could not be bundled, so the private git directory is kept.
*stage_unsaved*
	The patch could not be made, so the staged files are kept.
*apply_conflict*
	The host changed a file that the patch touches or that git tracks, or switched to
	another branch. The patch is kept, and the workspace is unchanged.
*review_required*
	Nothing else is wrong, but the patch changes a protected name, or passes only with
	its changes to the check's own files. The patch is whole, and the workspace is
	unchanged. The message has the command that lands it.
*launcher_error*
	The command ran, but *tallybox* could not finish its own work, as when the disk
	is full. A receipt that finds no room is written short, into space that was
	reserved at launch: its lists are null or _truncated_.

## succeeded

None of the above. The reason and message are null.

# EXAMPLES

Make a receipt:

```
tallybox keygen ../key
tallybox init -- make test > contract.json
tallybox run --key ../key --receipt receipt.json contract.json
```

Check it with *openssl* alone. The signature covers the payload and its type:

```
type=application/vnd.in-toto+json
jq -r .payload receipt.json | base64 -d > payload
jq -r '.signatures[0].sig' receipt.json | base64 -d > signature
printf 'DSSEv1 %d %s %d ' ${#type} $type $(wc -c < payload) |
    cat - payload > message
openssl pkeyutl -verify -rawin -pubin -inkey ../key.pub \\
    -in message -sigfile signature
```

Or with *cosign*, offline. Neither looks at the outcome:

```
cosign verify-blob-attestation --key ../key.pub --signature receipt.json \\
    --type urn:tallybox:receipt:v1 --insecure-ignore-tlog contract.json
```

# SEE ALSO

*tallybox*(1), *tallybox-contract*(5), *tallybox-events*(5)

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

*tallybox* puts no credential or environment value in a receipt. The _argv_, and
an agent's _result_ and _commands_, are verbatim.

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
	What was in force: *namespaces*, *landlock_abi* and *seccomp*. *gaps* names
	what this kernel and kind leave open: _device_ioctl_ below Landlock ABI 5, and
	_host_sockets_ below 9. The _external_ kind adds _truncation_ below 3,
	_host_signals_ and _abstract_sockets_ below 6, and always _file_metadata_.

*required*
	The *grants* and *network* that the boundary lacked, as a delta for
	*tallybox expand*. It comes from the contract's needs and from blocked
	connections, never from the command's text.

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
	null unless the kind is _managed_.

*changes*
	The *count* of changes under the write grants, and up to 10,000 *files*;
	*truncated* says that there are more. Each has a *path*, relative if it is in
	the workspace, a *kind* of _added_, _modified_ or _deleted_, and a *sha256* or
	null. A path that is not UTF-8 also has its exact bytes in *path_hex*.

*git*
	The *head* commit inside, the path of the *bundle* that holds new commits and
	stashes, and the shell commands that *adopt* them on the host.

*usage*
	What the gateway *observed*, and what the agent *reported*. Each has
	*input_tokens*, *cache_read_tokens*, *cache_write_tokens* and
	*output_tokens*, which are disjoint and sum to *total_tokens*. Output includes
	reasoning. The first adds *requests*, *models*, and whether it is *complete*.

*agent*
	The *lane*, *version*, *model*, *effort*, *session_id*, and a *qualification*
	of _scripted_ or _live_. *stream* describes the raw event stream as *stdout*
	does.

	As the agent reported them: the *result*, which is text or the JSON value that
	fitted the schema, and *commands*, each a *command* with its *exit_code*.
	*commands_truncated* says that there were more.

*acceptance*
	The *exit*, *stdout* and *stderr* of the contract's check.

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
*credential_missing*
	There is no key for the provider.
*enforcement_unavailable*
	This host or kind cannot enforce a rule.
*launcher_error*
	*tallybox* itself failed.

## cancelled

*cancelled*, *launcher_killed*
	*tallybox* got SIGINT, SIGTERM or SIGHUP, or was killed.

## stopped

*wall_limit*, *idle_limit*, *output_limit*, *memory_limit*, *process_limit*, *tmp_limit*, *token_budget*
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

## rejected

*boundary_required*
	A connection was blocked, or the gateway refused an endpoint or a tool.
*protected_path_created*
	The command created a denied or protected path, or under the _external_ kind
	changed one.
*identity_missing*, *identity_mismatch*
	The CLI's version, model or effort is unknown, or is not the contract's.
*usage_missing*, *usage_incomplete*, *usage_mismatch*
	Token counts are absent, cut short, or disagree.
*result_missing*, *result_schema*
	There is no answer, or it does not fit the schema.
*delegation_attempted*
	The agent tried to start another agent.
*no_changes*, *acceptance_failed*
	The contract's _accept_ was not met.
*git_unsaved*
	New commits could not be bundled, so the private git directory is kept.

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

*tallybox*(1), *tallybox-contract*(5)

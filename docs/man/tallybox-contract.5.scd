tallybox-contract(5)

# NAME

tallybox-contract - what tallybox runs, and what that may reach

# DESCRIPTION

A contract is one JSON object in UTF-8. A byte-order mark and CRLF are fine.
Unknown or duplicate keys, wrong types, \\u0000 and trailing text are refused as
_invalid_contract_, with the place and a fix. It may have up to 1 MiB, a depth
of 64 and 10,000 grants. _share/tallybox/contract.schema.json_ is a schema for
editors; *tallybox plan* also checks what depends on the host.

Paths are literal, never patterns, and mean the same inside and outside. A
relative path resolves against the workspace, and _~/_ is the caller's home.

Only the boundary grants access. Needs, links, prompts and a repository's files
grant nothing.

# FIELDS

*version*
	Required: 1. *$schema* is allowed and ignored.

*id*
	A free label, copied to the receipt.

*command*
	A literal argv; no shell reads it. A contract has either this or *agent*.

*executable_sha256*
	Refuse unless the executable has this digest.

*workspace*
	Resolved against the caller's directory, which is the default. A default
	that would be _/_ or the home is refused.

*cwd*
	Where the command starts: the workspace, or the folder of *links*.

*links*
	An object of names and paths. Each becomes a symlink in a private folder. A
	target outside the boundary is _boundary_required_.

*env*, *pass_env*
	Values to set, and names to copy from the caller. Otherwise there are only
	HOME, USER, TMPDIR, the proxy variables, those of included policies, the
	caller's PATH, LANG, LC\_\*, TERM and TZ, and GIT_CONFIG_SYSTEM where git's
	settings can arrive in no other way. The gateway's and a lane's own variables
	are refused here, and for an agent so are PATH, NODE_OPTIONS and LD\_\*.

*stdin*
	_inherit_, the default for a command, or _closed_. An agent's stdin is its
	prompt. Only one of the contract, the prompt and the command can have stdin.

*boundary*
	An object, or the path of a file that holds one. See *BOUNDARY*.

*requires*
	The *grants* and *network* that this launch needs. What the boundary lacks is
	refused as _boundary_required_, with the exact delta in _required_. With
	*revision*, a boundary at any other revision is _stale_revision_.

*agent*, *provider*, *limits*
	See below.

*record_changes*
	List what changed under the write grants. The default is true with *agent*
	or *accept*.

*accept*
	Its *command* is an independent check. It runs after a success, in a fresh
	sandbox with the same boundary and no provider, and its writes are
	discarded. It runs files that the agent could edit, so *protect* those.
	*require_changes* rejects a run that changed nothing.

# BOUNDARY

*kind*
	_managed_, the default, uses namespaces, Landlock and seccomp.

	_external_ is for containers that forbid namespaces, and needs
	*--external-owner*. Landlock and seccomp still apply the grants, and HOME and
	TMPDIR are temporary folders. Direct egress is the owner's concern. Git
	follows the grants, protected paths are checked after the run, and an acceptance
	check's writes stay. There is no _/tmp_. A *deny*, or a read grant inside a
	write grant, is refused.

	_bypass_ is supervised but not confined, so the command can read the signing
	key, and *deny* is refused. It needs *--allow-bypass*.

*revision*
	Raised by each *tallybox expand*. It starts at 0.

*policy*
	_workspace-write_, the default, or _read-only_. Both read the system folders.

*include*
	More shipped policies: _node_, _python_, _rust_, _go_. They add toolchain
	paths and variables, never hosts or credentials.

*grants*
	Each has a *path*, an *access* of _read_ or _write_, and a *scope* of
	_subtree_, the default, or _exact_ for one file. Write includes read, and the
	most specific path wins. An exact write grant outside any writable folder
	takes only writes in place, not a rename over it.

	An absent subtree is _path_missing_, or skipped if it is *optional*. An absent
	exact grant is skipped unless *requires* names it. Then one for reading is
	_path_missing_, and one for writing is created empty, listed in _prepared_,
	and removed again if it is left untouched.

*deny*
	Paths inside grants that can be neither read nor written. Deny beats any
	grant. A path in the sandbox's own _/proc_ or _/dev_ is refused.

*protect*
	Workspace paths kept read-only unless a grant names them. They add to the
	policy's list of files from which agent CLIs, editors and direnv run code,
	such as _.claude_, _.mcp.json_, _.vscode_ and _.envrc_.

	An absent *deny* or *protect* path gets no placeholder. If the command creates
	it, it is renamed to _NAME.tallybox-RUN_ID_ and the run is rejected.

*git*
	With _private_, the default, git works fully in a private git directory, and
	new commits are saved in a bundle. With _read-only_ it can only read. The
	host's git state never changes.

*network*
	What the proxy lets through: _host_, _host:port_, \*._domain_, an IP literal,
	or \*. No port means 80 and 443. _localhost:PORT_ forwards that port of the
	host. An empty list allows nothing.

*on_blocked*
	_reject_, the default, a run that exits 0 after a blocked connection, or only
	_record_ it.

The signing key, the provider's *key_file* and the state of *tallybox* are hidden,
and the contract file is read-only, whatever is granted.

# AGENT

*lane*
	Required: _claude-code_, _gemini-cli_, _cursor_, _codex_ or _pi_.

*model*, *effort*
	The model's full name is required. Without an effort, the CLI chooses one. A
	request for another model or effort rejects the run.

*prompt*, *prompt_file*
	At least one. They join in that order, and reach the model as literal text.
	The file *-* is stdin.

*instructions*
	Files given to the model as text. The default is the workspace's AGENTS.md
	and the lane's own, such as CLAUDE.md. An empty list gives none.

*executable*, *version*
	The CLI, if not the one on PATH, and the version that it must be.

*output_schema*
	A JSON Schema, or the path of one. Stdout is then the validated answer, or
	nothing. A keyword that cannot be enforced is refused before the launch.

*max_turns*
	The most requests that the agent may make. Not every lane takes it.

*state*, *resume*
	A folder that keeps the conversation and the private git directory, and the
	_session_id_ of an earlier run with the same state, lane, workspace and kind.

# PROVIDER

The gateway holds the real key, gives the command a stand-in through the API's
usual variables, forwards only model calls, and counts their tokens. It serves
plain commands too. An agent's lane supplies the defaults.

*api*, *url*
	_anthropic_, _openai_ or _gemini_, and the base URL. That defaults to the
	caller's ANTHROPIC_BASE_URL, OPENAI_BASE_URL or GOOGLE_GEMINI_BASE_URL, and
	else to the provider's own.

*key_env*, *key_file*
	Where the key is: one of the two, by default the API's usual variable.

*models*
	The only models to forward. Without it a plain command may use any.

*server_tools*
	True allows tools that run at the provider, such as web search.

*allow_incomplete_usage*
	True accepts a run in which the provider cut a reply short.

# LIMITS

Seconds may be fractions. _null_ lifts a limit.

*wall_seconds*
	The whole run: 3600, or none on a terminal.

*idle_seconds*
	Time without output: none.

*grace_seconds*
	From a signal to the kill: 5.

*output_bytes*
	Each of stdout and stderr, cut at the exact byte: 1 GiB.

*memory_bytes*, *processes*
	The whole tree: none, and 4096. Both are sampled, so can overshoot briefly.

*tmp_bytes*
	The private _/tmp_, _/dev/shm_ and home, together: none.

*tokens*
	As the gateway counts them: none. Requests then go out one at a time, and
	none is admitted once the budget is spent, so at most one overshoots.

# BOUNDARY FILES AND CEILINGS

A boundary file holds a *BOUNDARY* object, and may have *version* and *$schema*.

A ceiling, given with *--ceiling*, is the most that a supervisor lets a launch
have. It holds *version*, *boundary*, *limits*, *provider*, *pass_env* and
*approver*. Its paths are absolute, and it implies no workspace. A launch that
asks for more is _exceeds_ceiling_, and limits that the contract leaves out are
capped. Its *git* of _read-only_, and an *on_blocked* of _reject_ that it spells
out, bind too. *approver*, the path of a public key, makes an approval mandatory.

Neither file may lie under a write grant. Both are watched: when one is gone,
invalid, or no longer contains what the run holds, the run is stopped. Widening
one does not affect a run under way.

# EXAMPLES

A check that may write one report:

```
{
  "version": 1,
  "command": ["sh", "-c", "make test > ../report.txt"],
  "boundary": {
    "policy": "read-only",
    "grants": [{"path": "../report.txt", "access": "write", "scope": "exact"}]
  },
  "requires": {
    "grants": [{"path": "../report.txt", "access": "write", "scope": "exact"}]
  }
}
```

An agent whose work counts only if it changes something and the tests pass:

```
{
  "version": 1,
  "id": "fix-flaky-test",
  "agent": {
    "lane": "claude-code",
    "model": "claude-sonnet-4-6",
    "prompt": "Make the failing test pass."
  },
  "boundary": {
    "deny": [".env"],
    "protect": ["Makefile"],
    "network": ["packages.example.com"]
  },
  "limits": {"wall_seconds": 900, "tokens": 2000000},
  "accept": {"command": ["make", "test"], "require_changes": true}
}
```

# SEE ALSO

*tallybox*(1), *tallybox-receipt*(5)

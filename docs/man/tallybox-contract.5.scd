tallybox-contract(5)

# NAME

tallybox-contract - what tallybox runs, and what that may reach

# DESCRIPTION

A contract is one JSON object in UTF-8. A byte-order mark and CRLF are fine.
Unknown or duplicate keys, wrong types, \\u0000 and trailing text are refused as
_invalid_contract_, with the place and a fix. It may have up to 1 MiB, a depth
of 64 and 10,000 grants. _share/tallybox/contract.schema.json_ is a schema for
editors; *tallybox plan* also checks what depends on the host.

Paths are literal, and mean the same inside and outside; a pattern is written as
a *glob*. A relative path resolves against the workspace, and _~/_ is the
caller's home.

A path, an argument or a variable's value that is not UTF-8 is written as an
object whose *hex* holds its bytes, such as {"hex": "636166e9"}. The flags do
that themselves. A receipt shows each such byte as \\xNN.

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
	settings can arrive in no other way. Below a repository's root there is also
	GIT_DISCOVERY_ACROSS_FILESYSTEM. The gateway's and a lane's own variables
	are refused here, and for an agent so are PATH, NODE_OPTIONS and LD\_\*.

*stdin*
	_inherit_, the default for a command, or _closed_. An agent's stdin is its
	prompt. Only one of the contract, the prompt and the command can have stdin.

*boundary*
	An object, or the path of a file that holds one. See *BOUNDARY*.

*requires*
	The *grants*, *features*, *network*, *services* and *publish* that this launch
	needs. What the boundary lacks is
	refused as _boundary_required_, with the exact delta in _required_. With
	*revision*, a boundary at any other revision is _stale_revision_.

*agent*, *provider*, *limits*
	See below.

*stage*
	The run sees its own edits, and the host's workspace does not change. They
	become a patch in the run's folder, whatever the outcome. With _keep_ it waits
	for *tallybox apply*, and with _apply_ it lands after a success. With _off_, edits
	land directly. Write grants outside the workspace are always direct. Files that
	git ignores stay out of the patch, and *tallybox apply --ignored* lands them.

	The default is _apply_ for an agent, and _off_ for a command. It is _off_ too for
	an agent that is *interactive*, or that has no *accept* and can write nothing in
	the workspace.

*observe*
	What to record from the kernel: a list of _commands_, every program that the
	run starts, and _denials_, the paths that the boundary keeps from it. If this
	host or kind cannot give one, the launch is _enforcement_unavailable_. Left
	out, a command has neither, and an agent has _commands_ where that is possible.
	Only the _managed_ kind has _denials_, and _bypass_ has neither.

*record_changes*
	List what changed under the write grants. The default is true with *agent*,
	*accept* or *stage*.

*accept*
	Its *command* is an independent check. It runs after a success, in a fresh
	sandbox with the same boundary and no provider, and its writes are
	discarded.

	With *on* as _commit_, in place of _tree_, the check sees a clean checkout of
	the run's last commit and its submodules: no untracked or ignored file. A
	commit that changes a protected path fails it. This needs the _managed_ kind
	and a repository.

	With *stage*, the check sees the host's files plus the patch. With *on* as
	_commit_ it sees the commit, and then the patch too if the two differ. The patch
	decides *require_changes*.

	If an agent's patch changes the check's own files, such as a test, a Makefile or
	a file that the command names, the check must also pass with those as they were.
	Otherwise the run is _review_required_. A write grant that names such a file
	lifts that, and so does *pristine*, even if it is empty. The check then runs once,
	and sees what *pristine* lists as it was before the run. An entry is a path or
	{*glob*}, and a glob also covers new files. With *on* as _commit_ it has none.

	*require_changes* is true to reject a run that changed nothing, or
	_unignored_ to count only files that git does not ignore. With *on* as
	_commit_, either also rejects a run that made no commit. The default is true
	with an agent and a *command*, and otherwise false.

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
	More shipped policies: _node_, _python_, _rust_, _go_, _java_, _ruby_. They
	add toolchain paths and variables, never hosts or credentials. _caches_ adds
	the usual package caches as _scratch_ grants.

*grants*
	Each has a *path*, an *access* of _read_ or _write_, and a *scope* of
	_subtree_, the default, or _exact_ for one file. Write includes read, and the
	most specific path wins. An exact write grant outside any writable folder
	takes only writes in place, not a rename over it.

	An *access* of _scratch_ shows the host's files and takes writes, which are
	kept in memory and discarded at the end. It includes read, and write includes
	it. Only the _managed_ kind has it; the others skip a policy's scratch grants.

	An *access* of _connect_ names one Unix socket of the host, which must exist
	unless the grant is *optional*. No other access includes it.

	An absent subtree is _path_missing_. It is skipped if it is *optional*, or if it
	only lets the run create a protected path in a writable workspace. An absent
	exact grant is skipped unless *requires* names it. Then one for reading is
	_path_missing_, and one for writing is created empty, listed in _prepared_,
	and removed again if it is left untouched.

*deny*
	Paths inside grants that can be neither read nor written. Deny beats any
	grant. A path in the sandbox's own _/proc_ or _/dev_ is refused.

*protect*
	Workspace paths kept read-only unless a grant names them. They add to the
	policy's list of what runs without being asked, such as _.claude_, _.vscode_,
	_.envrc_, _.github/workflows_ and the repository's _core.hooksPath_. A staged run
	can change those of the policy, at any depth, and is then _review_required_.

	An absent *deny* or *protect* path gets no placeholder. If the command creates
	it, it is renamed to _NAME.tallybox-RUN_ID_ and the run is rejected.

	An entry of either list can be {"*glob*": _PATTERN_}, which means what that
	line does in a _.gitignore_ at the workspace's top, negation included. It is
	matched once, at launch, against up to 10,000 paths, so it does not cover a
	file that the run creates. A ceiling cannot hold one. A literal path that is
	absent, but would match something as a pattern, is refused.

*git*
	With _private_, the default, git works fully in a private git directory, and
	new commits are saved in a bundle. With _read-only_ it can only read. The
	host's git state never changes.

*network*
	The hosts that any TCP client may reach, directly or by the proxy:
	_host_, _host:port_, \*._domain_, an IP literal,
	or \*. No port means 80 and 443. _localhost:PORT_ forwards that port of the
	host. An empty list allows nothing.

*services*
	HTTP servers, by name, that the run uses with a key that it never sees. The
	variable *env*, by default _NAME_URL_, holds a loopback URL that stands for
	*url*. The key comes from the caller's *key_env* or from *key_file*, and is sent
	as *header*, by default _Authorization: Bearer {key}_. A value of the form
	_Basic USER:{key}_ is encoded. With no key, nothing is added.

	*allow* lists the requests that are forwarded, each as a method and a path below
	*url*. A \* stands for any method, or for any part of a path, and GET includes
	HEAD. The default is every GET. Any other request gets 403 and is a blocked
	connection.

*publish*
	Each entry makes a server on *port* inside answer at *host_port* of the host's
	loopback, which by default is the same number. A port that is in use is
	_port_busy_. Only the _managed_ kind has it.

*on_blocked*
	_reject_, the default, a run that exits 0 after the proxy or a service blocked
	it, or only _record_ that. A refused direct connection is only ever recorded.

*features*
	_debug_ lets the run's processes trace one another, as gdb, strace and
	LeakSanitizer do. _namespaces_ lets them make user namespaces, as a browser's
	own sandbox does; mounts stay refused. Both are off by default.

The signing key, each *key_file* and the state of *tallybox* are hidden,
and the contract file is read-only, whatever is granted.

With an *agent* or a *provider*, untracked files with a credential's name, such as
_.env_, are hidden too, unless a grant names them. In the source,
_docs/defaults.md_ has the rule.

# AGENT

*lane*
	Required: _claude-code_, _codex_, _gemini-cli_, _pi_, _opencode_, _qwen-code_,
	_cursor_, _muse_ or _agy_. A value with a slash, or one that ends in _.json_,
	is the path of a lane file, which *tallybox-lane*(5) describes.

*model*, *effort*
	A request for another model or effort rejects the run. Where one is left out,
	or the model is an alias of the CLI's, the CLI chooses, and only
	_provider.models_ restricts it.

*prompt*, *prompt_file*
	At least one, unless the run is *interactive*. They join in that order, and
	reach the model as literal text. The file *-* is stdin. A byte of the file that is not UTF-8 becomes U+FFFD.
	That, an empty file, and input on stdin that nothing takes each get a notice.

*instructions*
	Files given to the model as literal text. The default is AGENTS.md and the
	files that the lane's CLI would load, such as CLAUDE.md with its imports and
	rules, where the run may read them. An empty list gives none.

*executable*, *version*
	The CLI, if not the one on PATH, and the version that it must be.

*output_schema*
	A JSON Schema, or the path of one. Stdout is then the validated answer, or
	nothing. A keyword that cannot be enforced is refused before the launch.

*max_turns*
	The most requests that the agent may make. Not every lane takes it.

*on_usage_mismatch*
	_reject_, the default, rejects a run whose CLI reports other token counts than
	the gateway saw. With _record_ the receipt has both, and the gateway's stand.

*state*, *resume*
	A folder that keeps the conversation and the private git directory, and the
	_session_id_ of an earlier run with the same state, lane, workspace and kind.

*mcp*
	Up to 64 MCP servers, by name. A server is a *command*, an array that runs
	inside the boundary with the run's variables and its own *env*. Or it is a
	*socket*: a Unix socket of the host that speaks MCP's stdio framing, which a
	ceiling must grant. Or it is a *service*: the name of one of the boundary's
	*services*, whose *url* speaks MCP's Streamable HTTP and whose *allow* has
	_POST /_. A server that has listed no tools after 60 seconds, or
	when the CLI ends, is _mcp_failed_.

*skills*
	Folders that hold _SKILL.md_, or _NAME/SKILL.md_ for several skills. The run
	gets a read-only copy, and the model a list of them. An approval covers their
	bytes. The limit is 2000 files and 32 MiB.

*delegation*
	_deny_, the default, or _allow_: subagents run, and their tokens count
	against the one budget.

*interactive*
	True starts the CLI's own terminal interface, with the prompt, if there is
	one, as the first message. It cannot have *output_schema*, *max_turns* or
	*state*.

# PROVIDER

The gateway holds the real key, gives the command a stand-in through the API's
usual variables, forwards only model calls, and counts their tokens. It serves
plain commands too. An agent's lane supplies the defaults.

*api*, *url*
	_anthropic_, _openai_ or _gemini_, and the base URL. That defaults to the
	caller's ANTHROPIC_BASE_URL, OPENAI_BASE_URL or GOOGLE_GEMINI_BASE_URL, and
	else to the provider's own. _openai-chat_ is _openai_, and has a lane that
	speaks both use Chat Completions.

*platform*
	Who serves the API: _direct_, the default, _bedrock_, _vertex_, _azure_, or
	_chatgpt_ for Codex's sign-in. The gateway adds that platform's credential, or
	signs with it. The base URL and the key default to its usual variables.

*region*, *project*
	_bedrock_ needs a region, and _vertex_ needs both, except with an express key.
	They default to the caller's
	AWS_REGION, or CLOUD_ML_REGION and ANTHROPIC_VERTEX_PROJECT_ID, or
	GOOGLE_CLOUD_LOCATION and GOOGLE_CLOUD_PROJECT. On _direct_ and _chatgpt_,
	*project* names the workspace, project or account that pays.

*key_env*, *key_file*, *keyless*
	Where the key is: one of the first two, by default the API's usual variable.
	The file is read again for each call, so a token in it can be refreshed. With
	*keyless* true no key is needed or sent, as for a local model.

*models*
	The only models to forward. Without it a plain command may use any.

*aliases*
	_{NAME: MODEL}_: a reply that names _NAME_ counts as one from _MODEL_. A
	platform's or router's prefix and suffix, and a dated snapshot, need no entry.

*prices*
	_{MODEL: PRICE}_, which come before the shipped list prices. A price has *input*
	and *output* in dollars a million tokens. *cache_read* and *cache_write* default
	to *input*, and *cache_write_1h* to *cache_write*. *long_prompt* holds the same
	five for a call whose prompt has more tokens than its *above*. A call in a
	premium tier needs the price _MODEL+TIER_, such as _gpt-5.5+fast_. A ceiling that
	limits *cost_usd* allows only its own prices and aliases.

*client_tools*
	More types of tool that the client runs. An unknown type counts as the
	provider's.

*server_tools*
	True allows tools that run at the provider, such as web search, which an
	agent's lane then offers if it has one.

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
	The whole tree: none, and 4096. Memory includes the private folders, memfds
	and growth in a tmpfs. Both are sampled, so can overshoot briefly. If the
	caller has a delegated cgroup, the kernel enforces memory and bounds tasks.

*cpu_seconds*
	Processor time of the command and the acceptance check, together: none.

*disk_bytes*
	How much the files under the write grants may grow: none. It counts blocks,
	so holes are free, and deleted files that are still open. It is sampled.

*tmp_bytes*
	The private _/tmp_, _/var/tmp_, _/dev/shm_ and home, together: none.

*tokens*
	As the gateway counts them: none. Calls run side by side only while the most
	that they can use fits in what is left, and none is admitted once the budget is
	spent, so at most one overshoots. A reply that could not be counted is charged
	that most.

*cost_usd*
	The same in dollars: none. Each model must then have a price.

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

*tallybox*(1), *tallybox-receipt*(5), *tallybox-lane*(5)

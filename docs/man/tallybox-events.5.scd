tallybox-events(5)

# NAME

tallybox-events - what tallybox run reports while a run is under way

# SYNOPSIS

*tallybox run --events* _PATH_ ...++
*tallybox run --events-fd* _N_ ...

# DESCRIPTION

Each event is one line of JSON, and _share/tallybox/events.schema.json_ is its
schema. Every event has a *type*, the *run_id*, and the *time* at which it was
written, in RFC 3339 and UTC. Readers must allow for new types and fields.
Control characters are escaped, and a byte that is not UTF-8 is written as \\xNN.

Events are not signed, so settle accounts from the receipt. The command can change
an events file in a write grant.

*--events* empties its file first. It may be a FIFO, but not a symlink. A line of at
most 4096 bytes is written in one piece, so runs can share a pipe, or a
descriptor that appends. Only a very long command or message makes a longer one.

A slow reader never stalls the run, and one that goes away does not end it. Up to
8 MiB of events wait for the reader, and more are dropped. Once the receipt is
written, *tallybox* waits 2 seconds at most for those that are left, drops the
rest, and waits as long again for _finished_.

# EVENTS

## started

The contract was admitted, and the sandbox is about to start. It has the
contract's *id* and the plan's *digest*. A refusal before that has no such event.

## phase

The run has entered a *phase*: _copy_, _wait_ (for another run's set-up), _setup_,
_agent_, _command_, _save_, _check_, _land_ or _done_. *subject* is the lane, the
set-up's or check's command, or null. *round* counts from 1 to *rounds*. A phase
may recur, and may come before _started_.

## activity

The agent reports what it _said_, _ran_ in a shell, or _used_ as a tool, which is
the *kind*. *text* has 1,000 bytes at most, or is *truncated*.

## output

The set-up or check has written more. *tail* has its last lines, up to 1,500
bytes. It comes at most five times a second, and once at the end.

## ended

The set-up or check has ended, and *exit* has its *code* or *signal*.

## command

The kernel started a program. This needs _commands_ in the contract's _observe_,
and comes within about 20 ms. The fields are as in the receipt's _commands_:
*index*, *parent*, *process*, *argv*, *argv_truncated*, *executable*, *cwd*,
*started_ms* and *confirmed*.

## exited

A *process* ended, and with it every command that has this number as its
_process_. *exit* has its *code* or *signal*, or is null where the kernel cannot
tell.

## usage

The gateway counted more tokens. *observed* has the totals so far, such as
*total_tokens* and *requests*, as in the receipt's _usage_.

## blocked

The first attempt to reach a *destination* was refused. *allow* is the entry of
_boundary.network_ that would admit it.

## denied

The boundary kept a *path* from the run for the first time. This needs _denials_
in _observe_. *access*, *cause* and *routine* are as in the receipt's _denials_.

## finished

This is always the last event, after a refusal too. The receipt has been written by then, and
*receipt* is its path in the run's directory, or null if there is none. *id*,
*outcome*, *reason*, *message* and *required* repeat the receipt's. *exit_code* is
the status with which *tallybox* exits, and *dropped* counts the events that the
reader missed. A stream that ends without this event says nothing of the outcome.

# EXAMPLES

Print each command as it starts:

```
tallybox run --observe commands --events-fd 3 -- make test 3>&1 >&2 |
    jq -c 'select(.type == "command").argv'
```

# SEE ALSO

*tallybox*(1), *tallybox-contract*(5), *tallybox-receipt*(5)

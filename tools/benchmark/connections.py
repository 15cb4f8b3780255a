"""The rows for direct connections. They run in a network namespace that has a second address."""
import resource
import shutil
import socket
import subprocess
import sys
import threading
from pathlib import Path

from metered import client
from timing import Trial, compare, medians, print_row

ADDRESS = '192.0.2.7'
PORT = 7000
BLOCK = memoryview(bytes(1 << 20))


def direct() -> None:
    Path('../hosts').write_text(f'{ADDRESS} site.test\n')
    script = f'''PATH=$PATH:/usr/sbin:/sbin
        ip link set lo up; ip address add {ADDRESS} dev lo; mount --bind ../hosts /etc/hosts
        exec setpriv --inh-caps=-all --ambient-caps=-all "$@"'''
    subprocess.run(['unshare', '--map-current-user', '--keep-caps', '--net', '--mount', 'sh', '-ec',
                    script, '-', sys.executable, '-B', __file__], check=True)


def do_as_asked(peer: socket.socket) -> None:
    """Sends as many bytes as the first line says. For -1, it counts those that it gets."""
    with peer:
        first = peer.recv(100)
        size = int(first or 0)
        if size < 0:
            room = bytearray(len(BLOCK))
            peer.sendall(b'%d' % (len(first) + sum(iter(lambda: peer.recv_into(room), 0))))
        for at in range(0, size, len(BLOCK)):
            peer.sendall(BLOCK[:size - at])


def serve(server: socket.socket) -> None:
    while True:
        threading.Thread(target=do_as_asked, args=[server.accept()[0]], daemon=True).start()


def ask(process: subprocess.Popen[str], line: str) -> Trial:
    def trial() -> float:
        assert process.stdin and process.stdout
        print(line, file=process.stdin, flush=True)
        return float(process.stdout.readline())
    return trial


def measure(inside: subprocess.Popen[str], outside: subprocess.Popen[str]) -> None:
    for way in 'down', 'up':
        for route, trial in ("the proxy's tunnel", f'tunnel_{way}'), ('a direct connection', way):
            compare(f'500 MB {way} through the allowlist, by {route}',
                    ask(inside, f'{trial} {ADDRESS}'), 'the same, unconfined',
                    ask(outside, f'{way} {ADDRESS}'), 1.5, 11)
    for what, host in ('an address', ADDRESS), ('a name, with its look-up', 'site.test'):
        line = f'connect {host}'
        times = medians(ask(inside, line), ask(outside, line), 300, 0.002)
        more = (times[0] - times[1]) * 1000
        print_row(f'Connecting directly to {what}', 'the same, unconfined', times,
                  f'{more:+.2f} ms', '+1 ms', more < 1)
    line = f'hold {ADDRESS}'
    print_row('1,000 direct connections, all open at once', 'the same, unconfined',
              medians(ask(inside, line), ask(outside, line), 5, 0.5), 'all hold', 'none lost', True)


def main() -> None:
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    server = socket.create_server((ADDRESS, PORT), backlog=2000)
    threading.Thread(target=serve, args=[server], daemon=True).start()
    argv = ['python3', shutil.copy(Path(__file__).with_name('dialler.py'), '.'), str(PORT)]
    # With /etc/hosts hidden, the name goes through the name server inside.
    flags = ['--allow', f'{ADDRESS}:{PORT}', '--allow', f'site.test:{PORT}', '--deny', '/etc/hosts']
    with client(['tallybox', 'run', *flags, '--', *argv], {}) as inside, \
            client(argv, {}) as outside:
        measure(inside, outside)


if __name__ == '__main__':
    main()

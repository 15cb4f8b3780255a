import asyncio
import multiprocessing
import socket
import sqlite3
import tempfile
import unittest


class Runtime(unittest.TestCase):
    def test_thread(self):
        self.assertEqual(asyncio.run(asyncio.to_thread(sum, [2, 3])), 5)

    def test_process_pool(self):
        with multiprocessing.Pool(2) as pool:
            self.assertEqual(pool.map(abs, [-2, -3]), [2, 3])

    def test_database_in_a_temporary_folder(self):
        with tempfile.TemporaryDirectory() as folder:
            database = sqlite3.connect(f"{folder}/data")
            self.assertEqual(database.execute("pragma journal_mode=wal").fetchone(), ("wal",))
            database.close()

    def test_local_server(self):
        with socket.create_server(("localhost", 0)) as server:
            with socket.create_connection(server.getsockname()) as client:
                with server.accept()[0] as peer:
                    client.sendall(b"5")
                    self.assertEqual(peer.recv(1), b"5")

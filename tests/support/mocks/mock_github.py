#!/usr/bin/env python3
"""GitHub's API, for gh. Every request gets the JSON in SCRIPT. scripted.py has the usage."""
import scripted


class GitHub(scripted.Provider):
    def answer(self):
        self.record(200)
        self.send_json(200, self.server.script, {})


if __name__ == "__main__":
    scripted.main(GitHub)

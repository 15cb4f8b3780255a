"""For each line on stdin, streams a reply, and prints the seconds to its start and its end."""
import http.client
import json
import os
import sys
import time

BODY = json.dumps({'model': 'm', 'stream': True, 'max_tokens': 100,
                   'messages': [{'role': 'user', 'content': 'Say hello. ' * 200}]}).encode()
HEADERS = {'x-api-key': os.environ['ANTHROPIC_API_KEY'], 'content-type': 'application/json'}

connection = http.client.HTTPConnection(os.environ['ANTHROPIC_BASE_URL'].removeprefix('http://'))
for _ in sys.stdin:
    began = time.perf_counter()
    connection.request('POST', '/v1/messages', BODY, HEADERS)
    reply = connection.getresponse()
    assert reply.readline().startswith(b'event:')
    first = time.perf_counter()
    assert b'message_stop' in reply.read()
    print(first - began, time.perf_counter() - began, flush=True)

"""A short query through each vendor's SDK, over what `tallybox wrap` writes."""
import os
import subprocess
from pathlib import Path

from metered import CLAUDE, HERE, MODEL, client, installed, make_repository, provider, request
from timing import compare

# What the lanes set under a wrapper, so that both sides do the same work.
CLAUDE_SETTINGS = {'CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC': '1',
                   'CLAUDE_CODE_DISABLE_AUTO_MEMORY': '1', 'CLAUDE_CODE_SHELL': '/bin/bash'}
CODEX_SETTINGS = '''
check_for_update_on_startup = false
web_search = "disabled"
sandbox_mode = "danger-full-access"
allow_login_shell = false
analytics.enabled = false
feedback.enabled = false
features = {{apps = false, plugins = false, shell_snapshot = false}}
model_provider = "mock"
model_providers.mock = {{name = "mock", base_url = "{url}/v1", env_key = "OPENAI_API_KEY"}}
'''


def compare_queries(work: str, lane: str, program: str, url: str, model: str,
                    env: dict[str, str]) -> None:
    """Each side is one long-lived program. The unconfined CLI keeps its home between queries."""
    make_repository()
    wrapper = os.path.abspath('../wrapper')
    subprocess.run(['tallybox', 'wrap', wrapper, '--agent', lane, '--executable', program],
                   check=True, stderr=subprocess.DEVNULL)
    node = [installed('pi/node/bin/node'), str(HERE / 'sdk_client.mjs'), lane, url, model]
    key = {'OPENAI_API_KEY': 'made-up'}
    with client([*node, wrapper], key) as wrapped, \
            client([*node, program], {**key, **env}) as unconfined:
        compare(work, request(wrapped, 0), 'the same, unconfined', request(unconfined, 0), 1.15, 41)


def claude_sdk() -> None:
    program = installed(CLAUDE)
    with provider([{'text': 'Hello.'}]) as url:
        compare_queries('A short query through the Claude Agent SDK', 'claude-code', program, url,
                        MODEL, CLAUDE_SETTINGS)


def codex_sdk() -> None:
    program = installed('codex/node_modules/@openai/codex-linux-*64/vendor/*/bin/codex')
    home = Path.home() / '.codex'
    home.mkdir()
    with provider([{'text': 'Hello.'}], 'openai') as url:
        (home / 'config.toml').write_text(CODEX_SETTINGS.format(url=url))
        compare_queries('A short turn through the Codex SDK', 'codex', program, url, 'gpt-6.2-sol',
                        {})

project('tallybox', 'c', version: '0.2.0', license: 'MIT', meson_version: '>=0.61',
        default_options: ['c_std=gnu11', 'buildtype=release', 'b_pie=true'])

compiler = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', language: 'c')
add_project_arguments('-D_GNU_SOURCE', language: 'c', native: true)
# Each table that a program does not use would cost its start some relocations and page faults.
add_project_arguments('-ffunction-sections', '-fdata-sections', language: 'c')
add_project_link_arguments('-Wl,-z,relro,-z,now,--gc-sections', language: 'c')
source_args = ['-Wall', '-Wextra', '-Wconversion', '-Wshadow', '-Wstrict-prototypes',
               '-Wmissing-prototypes', '-fstack-protector-strong', '-fvisibility=hidden']
if get_option('optimization') not in ['0', 'plain'] and get_option('b_sanitize') == 'none'
  source_args += ['-U_FORTIFY_SOURCE', '-D_FORTIFY_SOURCE=2']
endif

cjson = dependency('libcjson')
# Loading four shared libraries takes a tenth of a launch, so archives are used where they exist.
static_crypto = get_option('static_crypto')
foreach name : ['nettle', 'hogweed', 'gmp', 'pcre2-8']
  static_crypto = static_crypto.require(
    compiler.find_library(name, static: true, required: false).found(),
    error_message: 'lib' + name + '.a is missing')
endforeach
# The worker is a shared module, so the two archives that it uses must be fit for one.
if static_crypto.allowed()
  static_crypto = static_crypto.require(
    compiler.links('''void nettle_sha256_digest(void), pcre2_match_8(void);
                      void use(void) { nettle_sha256_digest(); pcre2_match_8(); }''',
                   args: ['-shared', '-fPIC', '-Wl,--exclude-libs,ALL', '-l:libnettle.a',
                          '-l:libpcre2-8.a']),
    error_message: 'libnettle.a or libpcre2-8.a is not position-independent')
endif
nettle = dependency('nettle', static: static_crypto.allowed())
hogweed = dependency('hogweed', static: static_crypto.allowed())
gmp = dependency('gmp', static: static_crypto.allowed())
pcre2 = dependency('libpcre2-8', static: static_crypto.allowed())

share_dir = get_option('datadir') / 'tallybox'
libexec_dir = get_option('libexecdir') / 'tallybox'

# The launcher finds its other files relative to itself.
config = configuration_data()
config.set_quoted('TALLYBOX_VERSION', meson.project_version())
foreach name, path : {'POLICIES_FROM_BIN': share_dir / 'policies',
                      'HELPERS_FROM_BIN': libexec_dir}
  config.set_quoted(name, run_command('realpath', '--canonicalize-missing', '--no-symlinks',
                                      '--relative-to', get_option('prefix') / get_option('bindir'),
                                      get_option('prefix') / path, check: true).stdout().strip())
endforeach
configure_file(output: 'config.h', configuration: config)

includes = include_directories('.', 'src')

# Scripts that run in a sandbox are part of the launcher: `launcher_sources += scripts.process(...)`.
scripts = generator(find_program('tools/lib/embed-script'), arguments: '@INPUT@', capture: true,
                    output: '@BASENAME@_script.c')

# Each folder adds its files to these. The helper programs take only `common_sources`.
common_sources = []
launcher_sources = []
worker_sources = []
client_sources = []
foreach folder : ['base', 'contract', 'receipt', 'authority', 'plan', 'sandbox', 'job', 'worker',
                  'git', 'changes', 'network', 'agent', 'observe', 'run', 'cli', 'client']
  subdir('src' / folder)
endforeach

common_library = static_library('common', common_sources, c_args: source_args,
                                include_directories: includes, dependencies: [cjson, nettle, pcre2])
common = declare_dependency(link_with: common_library, include_directories: includes,
                            dependencies: [cjson, nettle, pcre2])

launcher_needs = [common, hogweed, gmp, dependency('threads')]
launcher_library = static_library('launcher', launcher_sources, c_args: source_args,
                                  dependencies: launcher_needs)
launcher = declare_dependency(link_with: launcher_library, dependencies: launcher_needs)
executable('tallybox', 'src/cli/main.c', c_args: source_args, dependencies: launcher, install: true)

# The launcher does not link this library. Its confined worker loads the module, and so has its own
# copy of all that it uses. The client takes from it what `apply` and `diff` need.
worker_library = static_library('worker', worker_sources, c_args: source_args, dependencies: launcher)
worker = declare_dependency(link_with: worker_library, dependencies: launcher)
shared_module('tallybox-worker', 'src/worker/confined/main.c', name_prefix: '', c_args: source_args,
              link_args: '-Wl,--exclude-libs,ALL', dependencies: worker, install: true,
              install_dir: libexec_dir)

# The commands for people. From the launcher's library it takes nothing that signs or supervises.
client_library = static_library('client', client_sources, c_args: source_args,
                                dependencies: worker)
client = declare_dependency(link_with: client_library, dependencies: worker)
executable('tallybox-client', 'src/client/main.c', c_args: source_args, dependencies: client,
           install: true, install_dir: libexec_dir)

net_library = static_library('net', net_sources, c_args: source_args,
                             dependencies: [common, net_dependencies])
net = declare_dependency(link_with: net_library, dependencies: [common, net_dependencies])
executable('tallybox-net', 'src/network/confined/main.c', c_args: source_args,
           dependencies: net, install: true, install_dir: libexec_dir)

# What an agent wrote is parsed by a program of its own, and none of that code is in the launcher.
parser_needs = [common, dependency('libseccomp')]
parser_library = static_library('parser', parser_sources, c_args: source_args,
                                dependencies: parser_needs)
parser = declare_dependency(link_with: parser_library, dependencies: parser_needs)
executable('tallybox-parse', 'src/agent/confined/main.c', c_args: source_args, dependencies: parser,
           install: true, install_dir: libexec_dir)

# It starts inside the sandbox, so the linker must leave it in need of no library but libc.
executable('tallybox-init', init_sources, c_args: source_args, dependencies: launcher,
           install: true, install_dir: libexec_dir)

# It runs inside the sandbox, between an agent's CLI and each MCP server.
executable('tallybox-mcp', mcp_relay_sources, c_args: source_args, dependencies: common,
           install: true, install_dir: libexec_dir)
executable('tallybox-mcp-http', mcp_http_sources, c_args: source_args,
           dependencies: [common, dependency('libcurl'), dependency('threads')],
           install: true, install_dir: libexec_dir)

install_subdir('policies', install_dir: share_dir)
# By this link a program in the build folder knows that it is not installed.
run_command('ln', '-sfn', meson.project_source_root() / 'policies',
            meson.project_build_root() / 'tallybox-policies', check: true)

subdir('tools/schemas')
subdir('tests')
subdir('completions')
subdir('docs')
subdir('packaging')
subdir('schemas')

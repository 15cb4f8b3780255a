# tools/test builds and runs these. tests/git/text.unit.c is the target tests/git-text-unit.
linked = {'dependencies': [client, net, parser, schemas, compiler.find_library('m')]}
kinds = {'*.unit.c': linked}
if get_option('b_sanitize') == 'none'
  # Probes that run inside sandboxes, where a sanitizer's runtime cannot.
  kinds += {'./support/programs/*.c': {'dependencies': dependency('threads')}}
elif compiler.get_id() == 'clang'
  kinds += {'*.fuzz.c': linked + {'link_args': '-fsanitize=fuzzer'}}
endif

foreach pattern, settings : kinds
  foreach source : run_command('find', '.', '-path', pattern, check: true).stdout().split()
    executable(source.substring(2, -2).replace('/', '-').replace('.', '-'), source,
               c_args: '-Wextra', include_directories: '.', build_by_default: false,
               kwargs: settings)
  endforeach
endforeach

wrapped = ['plan_files', 'carry_mounts', 'changes_inspect', 'landing_swap']
shared_module('rogue-worker', 'worker/rogue.c', '../src/worker/confined/main.c', name_prefix: '',
              c_args: '-Wextra', dependencies: worker, build_by_default: false,
              link_args: '-Wl,--exclude-libs,ALL,--wrap=' + ',--wrap='.join(wrapped))

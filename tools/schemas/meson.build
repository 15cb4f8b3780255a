# Only tools/schemas/update and a test build these. A release uses the files in schemas/ as they are.
schemas_library = static_library('schemas', 'contract.c', 'receipt.c', 'schemas.c',
                                 c_args: source_args, dependencies: client, build_by_default: false)
schemas = declare_dependency(link_with: schemas_library, dependencies: client)
executable('generate', 'main.c', c_args: source_args, dependencies: schemas,
           build_by_default: false)

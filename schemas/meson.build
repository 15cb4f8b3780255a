install_data('contract.schema.json', 'lane.schema.json', 'project.schema.json', 'receipt.schema.json', 'events.schema.json', install_dir: share_dir)

install_data('contract.schema.json', 'receipt.schema.json', install_dir: share_dir)

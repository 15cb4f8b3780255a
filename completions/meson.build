data = get_option('datadir')
install_data('tallybox.bash', rename: 'tallybox', install_dir: data / 'bash-completion/completions')
install_data('_tallybox', install_dir: data / 'zsh/site-functions')
install_data('tallybox.fish', install_dir: data / 'fish/vendor_completions.d')

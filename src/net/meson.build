net_dependencies = []
net_sources = files(
)

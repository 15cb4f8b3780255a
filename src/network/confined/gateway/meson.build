net_sources += files(
  'account.c',
  'admit.c',
  'bill.c',
  'cost.c',
  'credential.c',
  'gateway.c',
  'provider.c',
  'request_body.c',
  'usage_filter.c',
)

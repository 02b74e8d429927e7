common_sources += files(
  'address.c',
  'codec.c',
  'compact.c',
  'credentials.c',
  'dial.c',
  'link.c',
  'listener.c',
  'messages.c',
  'stream.c',
)

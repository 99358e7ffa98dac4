sources += files(
  'barrier.c',
  'copy.c',
  'follower.c',
  'gap_detector.c',
  'membership.c',
  'nats.c',
  'node.c',
  'publisher.c',
  'resume_point.c',
  'stream_message.c',
)

logic_sources += files(
  'activity.c', 'cadence.c', 'cursor.c', 'emodel.c', 'estimators.c', 'floor.c', 'intake.c',
  'level.c', 'pauses.c', 'payloads.c', 'queue.c', 'scheduler.c', 'timeline.c',
  'estimators/auto.c', 'estimators/boat.c', 'estimators/fixed.c', 'estimators/moon.c',
  'estimators/ramjee.c', 'estimators/repairs.c', 'estimators/spike.c',
  'mix/feeds.c', 'mix/gate.c', 'mix/limiter.c', 'mix/mixer.c', 'mix/reader.c', 'mix/talker.c',
  'mix/treble.c',
  'voice/conceal.c', 'voice/doze.c', 'voice/glide.c', 'voice/recent.c',
  'voice/pace.c', 'voice/pitch.c', 'voice/source.c', 'voice/track.c',
  'voice/voice.c')

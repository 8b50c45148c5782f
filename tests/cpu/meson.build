test(
  'cpu',
  executable(
    'test-cpu',
    files('../operators/reference.cpp', 'folds.cpp', 'packs.cpp', 'reducing_loops.cpp', 'tiles.cpp'),
    dependencies: test_support_dep,
    override_options: as_one_file,
  ),
  suite: 'cpu',
)

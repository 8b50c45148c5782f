test('cpu', executable('test-cpu', files('packs.cpp', 'reducing_loops.cpp', 'tiles.cpp'), dependencies: test_support_dep), suite: 'cpu')

test('accuracy', executable('test-accuracy', 'accuracy.cpp', dependencies: test_support_dep), suite: 'accuracy')

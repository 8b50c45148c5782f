accuracy = executable('test-accuracy', 'accuracy.cpp', dependencies: test_support_dep)
test('accuracy', accuracy, suite: 'accuracy')

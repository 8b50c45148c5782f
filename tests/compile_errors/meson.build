test(
  'compile_errors',
  find_program('python3'),
  args: [files('check.py'), syntax_check],
  suite: 'compile_errors',
)

if not have_gles
  subdir_done()
endif

on_gles = {'SINTER_DEVICE': 'gles'}
test_gles = executable(
  'test-gles',
  files('interop.cpp', 'limits.cpp'),
  dependencies: [test_support_dep, dependency('egl'), dependency('glesv2')],
  override_options: as_one_file,
)
test('gles', test_gles, suite: 'gles')

# The other suites' programs, where those are built, with their arguments.
runs = {'limits': [test_gles, ['[limits]']]}
if is_variable('conformance')
  runs += {'conformance': [conformance, [case_folders, selection_folder]]}
endif
if is_variable('accuracy')
  runs += {'accuracy': [accuracy, []]}
  test('accuracy-gles', accuracy, env: on_gles, suite: 'gles')
endif
if is_variable('test_tuner')
  test('tuner-gles', test_tuner, env: on_gles, suite: 'gles')
endif
if is_variable('test_linalg')
  test('linalg-gles', test_linalg, env: on_gles, suite: ['gles', 'slow'])
endif
if is_variable('operators')
  # All of them take llvmpipe seven minutes: run `operators` with SINTER_DEVICE=gles for that.
  test('operators-gles', operators, args: '[cast],[maths],[map],[quantize]', env: on_gles, suite: 'gles')
endif
if is_variable('property')
  runs += {'property': [property, ['--cases', '60', '--vary', '1']]}
  test('property-gles', property, args: ['--first', '1000', '--cases', '60', '--vary', '1'], env: on_gles, suite: 'gles')
endif

# A sanitizer must be the first library that is loaded.
if not is_sanitized
  minimum_driver = shared_module('minimum-driver', 'minimum_driver.cpp', dependencies: dl_dep)
  foreach name, run : runs
    test(
      name + '-minimum-gles',
      run[0],
      args: run[1],
      env: on_gles + {'LD_PRELOAD': minimum_driver.full_path()},
      depends: minimum_driver,
      suite: name == 'limits' ? 'gles' : ['gles', 'slow'],
    )
  endforeach
endif

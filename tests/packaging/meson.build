# A project of its own, which tests/packaging/run copies out of the checkout.
project('user', 'cpp', default_options: ['cpp_std=c++20', 'buildtype=plain', 'warning_level=2', 'werror=true'])

if host_machine.cpu_family() == 'x86_64'
  add_project_arguments('-march=native', language: 'cpp')
else
  add_project_arguments('-DINCLUDE_TWICE', language: 'cpp')
endif
if get_option('separate')
  sinter = dependency('sinter-separate')
  checks = shared_library('checks', 'checks.cpp', dependencies: sinter)
  user = executable('user', 'main.cpp', dependencies: sinter, link_with: checks)
else
  user = executable('user', 'main.cpp', 'checks.cpp', dependencies: dependency('sinter'))
endif
test('user', user, timeout: 300)

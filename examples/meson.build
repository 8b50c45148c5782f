foreach lesson : ['1_first_expression', '2_views_and_broadcasting', '3_normalization', '4_your_own_operator', '5_plans', '6_explain']
  program = executable('lesson-' + lesson, 'lessons' / lesson + '.cpp', dependencies: sinter_separate_dep)
  test(lesson, program, suite: 'examples')
endforeach

image_deps = [sinter_separate_dep]
foreach name : ['libjpeg', 'stb', 'libexif']
  image_deps += dependency(name, include_type: 'system')
endforeach
photo = static_library('photo', 'support/jpeg.cpp', 'support/photo.cpp', dependencies: image_deps)
test(
  'photos',
  executable('test-photos', '../tests/photos/photos.cpp', dependencies: sinter_separate_dep, link_with: photo),
  args: meson.project_source_root() / 'tests/photos',
  workdir: meson.current_build_dir(),
  suite: 'examples',
)

foreach name : ['demo', 'camera', 'imagenet', 'segmentation']
  program = executable('sinter-' + name, name + '.cpp', dependencies: sinter_separate_dep, link_with: photo)
  test(name, program, suite: 'examples', workdir: meson.current_build_dir())
endforeach

# Not a test, as it needs the model's weights: verify.py runs it.
if have_linalg
  executable('sinter-sentences', 'sentences/search.cpp', dependencies: [sinter_separate_dep, sinter_linalg_dep])
endif

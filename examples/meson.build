lessons = [
  '1_first_expression',
  '2_views_and_broadcasting',
  '3_normalization',
  '4_your_own_operator',
  '5_plans',
  '6_explain',
  '7_run_time_pipelines',
  '8_several_outputs',
  '9_sampling',
]
foreach lesson : lessons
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

as_one_file = ['unity=on', 'unity_size=100']
if opencv_dep.found()
  two_stage = executable(
    'sinter-two-stage',
    files('two_stage/main.cpp', 'two_stage/opencv.cpp', 'two_stage/pipeline.cpp', 'two_stage/scene.cpp'),
    dependencies: [sinter_separate_dep, opencv_dep],
    link_with: photo,
    override_options: as_one_file,
  )
  test('two-stage', two_stage, suite: 'examples', workdir: meson.current_build_dir())
endif

# These two are not tests, as they need a model's weights: verify.py runs them.
executable(
  'sinter-detr',
  files('detr/drawing.cpp', 'detr/main.cpp', 'detr/processing.cpp'),
  dependencies: image_deps,
  link_with: photo,
  override_options: as_one_file,
)
if have_linalg
  executable('sinter-sentences', 'sentences/search.cpp', dependencies: [sinter_separate_dep, sinter_linalg_dep])
endif

// What a program may have defined before it includes Sinter: Xlib's macros, and those of Windows and of Qt.
#pragma once

#include <X11/Xlib.h>
#include <X11/Xutil.h>

// The standard library removes `min` and `max` in its first header, so that must be out of the way.
#include <cstddef>

#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define small char
#define near
#define far
#define emit
#define slots
#define signals public

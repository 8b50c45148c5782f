// Usage: plugin-host PLUGIN
// Knows nothing of Sinter. Loads, uses and unloads a plug-in, first on a thread that ends and then on the main one.
#include <dlfcn.h>

#include <cstdio>
#include <thread>

namespace {

bool use_plugin(const char* path) {
  void* plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (plugin == nullptr) {
    std::puts(dlerror());
    return false;
  }
  const auto works = reinterpret_cast<bool (*)()>(dlsym(plugin, "plugin_works"));
  return works != nullptr && works() && dlclose(plugin) == 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  bool worked = false;
  std::thread([&] { worked = use_plugin(argv[1]); }).join();
  return worked && use_plugin(argv[1]) ? 0 : 1;
}

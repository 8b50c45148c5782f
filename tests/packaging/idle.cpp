// A program that is only linked as Sinter's packages say. With CALL_OPENCL, it needs them to pass OpenCL's library on.
#ifdef CALL_OPENCL
#include <CL/cl.h>

int main() { return clReleaseMemObject(nullptr) == CL_INVALID_MEM_OBJECT ? 0 : 1; }
#else
int main() { return 0; }
#endif

#include "host/compiler/jit_plugin.hpp"

#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Target.h>

#include <cstdio>

const char* weightscape_compile(const char* ir, std::size_t size, const char* const* names, void** functions,
                                int count) {
  static LLVMOrcLLJITRef jit = nullptr;
  static int modules = 0;
  if (jit == nullptr) {
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    if (LLVMErrorRef error = LLVMOrcCreateLLJIT(&jit, nullptr)) return LLVMGetErrorMessage(error);
  }
  LLVMContextRef plain = LLVMContextCreate();
  LLVMOrcThreadSafeContextRef context = LLVMOrcCreateNewThreadSafeContextFromLLVMContext(plain);
  LLVMMemoryBufferRef source = LLVMCreateMemoryBufferWithMemoryRangeCopy(ir, size, "step");
  LLVMModuleRef module = nullptr;
  char* message = nullptr;
  const bool failed = LLVMParseIRInContext2(plain, source, &module, &message) != 0;
  LLVMDisposeMemoryBuffer(source);
  if (failed) return message;
  // All modules share one table of symbols.
  char unique[64];
  const auto name_of = [&](int k) { return std::snprintf(unique, sizeof unique, "f%d_%d", modules, k); };
  ++modules;
  for (int k = 0; k < count; ++k)
    LLVMSetValueName2(LLVMGetNamedFunction(module, names[k]), unique, name_of(k));
  LLVMErrorRef error = LLVMOrcLLJITAddLLVMIRModule(jit, LLVMOrcLLJITGetMainJITDylib(jit),
                                                   LLVMOrcCreateNewThreadSafeModule(module, context));
  LLVMOrcDisposeThreadSafeContext(context);
  for (int k = 0; error == nullptr && k < count; ++k) {
    name_of(k);
    LLVMOrcExecutorAddress address = 0;
    error = LLVMOrcLLJITLookup(jit, &address, unique);
    functions[k] = reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  }
  return error == nullptr ? nullptr : LLVMGetErrorMessage(error);
}

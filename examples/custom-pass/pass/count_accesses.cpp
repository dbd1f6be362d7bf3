// Makes each kernel count its loads and stores of floating-point data in `access_counts`, the
// table that kernels/counts.c defines.

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#if __has_include("llvm/Plugins/PassPlugin.h")
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

using namespace llvm;

namespace {

// The fields of `struct AccessCount`.
enum Field : unsigned { Name, Loads, Stores };

// Clang names a kernel `__omp_offloading_<id>_<id>_<function>_l<line>`.
StringRef functionOfKernel(const Function &function) {
  StringRef name = function.getName();
  if (function.hasLocalLinkage() || !name.consume_front("__omp_offloading_"))
    return {};
  return name.split('_').second.split('_').second.rsplit("_l").first;
}

// A kernel's loop is outlined into other functions, which it calls or hands to the runtime.
SetVector<Function *> reachableFrom(Function &kernel) {
  SetVector<Function *> found;
  found.insert(&kernel);
  for (size_t next = 0; next < found.size(); next++)
    for (Instruction &instruction : instructions(found[next]))
      for (Value *operand : instruction.operands())
        if (auto *callee = dyn_cast<Function>(operand); callee && !callee->isDeclaration())
          found.insert(callee);
  return found;
}

void countIn(Function &function, GlobalVariable &table, unsigned row) {
  for (Instruction &access : make_early_inc_range(instructions(function))) {
    if (!isa<LoadInst, StoreInst>(access) || !getLoadStoreType(&access)->isFloatingPointTy())
      continue;
    IRBuilder<> builder(&access);
    Field field = isa<LoadInst>(access) ? Loads : Stores;
    Value *path[] = {builder.getInt32(0), builder.getInt32(row), builder.getInt32(field)};
    Value *counter = builder.CreateInBoundsGEP(table.getValueType(), &table, path);
    builder.CreateAtomicRMW(AtomicRMWInst::Add, counter, builder.getInt64(1), MaybeAlign(),
                            AtomicOrdering::Monotonic);
  }
}

// A row with this name, and counts of 0.
Constant *namedRow(StructType *type, StringRef name) {
  std::string padded = name.str();
  padded.resize(type->getElementType(Name)->getArrayNumElements() - 1, '\0');
  Constant *zero = Constant::getNullValue(type->getElementType(Loads));
  return ConstantStruct::get(type, ConstantDataArray::getString(type->getContext(), padded), zero, zero);
}

struct CountAccesses : PassInfoMixin<CountAccesses> {
  PreservedAnalyses run(Module &module, ModuleAnalysisManager &) {
    GlobalVariable *table = module.getGlobalVariable("access_counts");
    if (!table)
      report_fatal_error("count-accesses needs kernels/counts.c in the library", false);
    auto *tableType = cast<ArrayType>(table->getValueType());
    auto *rowType = cast<StructType>(tableType->getElementType());

    SmallVector<Constant *> rows;
    SmallPtrSet<Function *, 16> counted;
    for (Function &kernel : module) {
      StringRef name = functionOfKernel(kernel);
      if (name.empty())
        continue;
      if (rows.size() == tableType->getNumElements())
        report_fatal_error("count-accesses needs a larger MAX_KERNELS", false);
      // A function that two kernels share is counted for the first.
      for (Function *function : reachableFrom(kernel))
        if (counted.insert(function).second)
          countIn(*function, *table, rows.size());
      rows.push_back(namedRow(rowType, name));
    }
    rows.resize(tableType->getNumElements(), Constant::getNullValue(rowType));
    table->setInitializer(ConstantArray::get(tableType, rows));
    return PreservedAnalyses::none();
  }
};

bool parsePass(StringRef name, ModulePassManager &passes, ArrayRef<PassBuilder::PipelineElement>) {
  if (name != "count-accesses")
    return false;
  passes.addPass(CountAccesses());
  return true;
}

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "count-accesses", "1",
          [](PassBuilder &builder) { builder.registerPipelineParsingCallback(parsePass); }};
}

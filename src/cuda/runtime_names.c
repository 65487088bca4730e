#include "cuda/runtime_names.h"

#include "base/base.h"

// Each name has "cuda" before it, and stands between spaces.
static const char *const public_calls[] = {
    " "
    "ArrayGetInfo ArrayGetMemoryRequirements ArrayGetPlane ArrayGetSparseProperties ChooseDevice "
    "CreateChannelDesc CreateSurfaceObject CreateTextureObject CtxResetPersistingL2Cache "
    "DestroyExternalMemory DestroyExternalSemaphore DestroySurfaceObject DestroyTextureObject "
    "DevResourceGenerateDesc DevSmResourceSplit DevSmResourceSplitByCount DeviceCanAccessPeer "
    "DeviceDisablePeerAccess DeviceEnablePeerAccess DeviceFlushGPUDirectRDMAWrites DeviceGetAttribute "
    "DeviceGetByPCIBusId DeviceGetCacheConfig DeviceGetDefaultMemPool DeviceGetDevResource "
    "DeviceGetExecutionCtx DeviceGetGraphMemAttribute DeviceGetHostAtomicCapabilities DeviceGetLimit "
    "DeviceGetMemPool DeviceGetNvSciSyncAttributes DeviceGetP2PAtomicCapabilities DeviceGetP2PAttribute "
    "DeviceGetPCIBusId DeviceGetSharedMemConfig DeviceGetStreamPriorityRange "
    "DeviceGetTexture1DLinearMaxWidth DeviceGraphMemTrim DeviceRegisterAsyncNotification DeviceReset "
    "DeviceSetCacheConfig DeviceSetGraphMemAttribute DeviceSetLimit DeviceSetMemPool "
    "DeviceSetSharedMemConfig DeviceSynchronize DeviceUnregisterAsyncNotification DriverGetVersion "
    "EGLStreamConsumerAcquireFrame EGLStreamConsumerConnect EGLStreamConsumerConnectWithFlags "
    "EGLStreamConsumerDisconnect EGLStreamConsumerReleaseFrame EGLStreamProducerConnect "
    "EGLStreamProducerDisconnect EGLStreamProducerPresentFrame EGLStreamProducerReturnFrame EventCreate "
    "EventCreateFromEGLSync EventCreateWithFlags EventDestroy EventElapsedTime EventQuery EventRecord "
    "EventRecordWithFlags EventSynchronize ExecutionCtxDestroy ExecutionCtxGetDevResource "
    "ExecutionCtxGetDevice ExecutionCtxGetId ExecutionCtxRecordEvent ExecutionCtxStreamCreate "
    "ExecutionCtxSynchronize ExecutionCtxWaitEvent ExternalMemoryGetMappedBuffer "
    "ExternalMemoryGetMappedMipmappedArray Free FreeArray FreeAsync FreeHost FreeMipmappedArray "
    "FuncGetAttributes FuncGetName FuncGetParamCount FuncGetParamInfo FuncSetAttribute FuncSetCacheConfig "
    "FuncSetSharedMemConfig GLGetDevices GLMapBufferObject GLMapBufferObjectAsync GLRegisterBufferObject "
    "GLSetBufferObjectMapFlags GLSetGLDevice GLUnmapBufferObject GLUnmapBufferObjectAsync "
    "GLUnregisterBufferObject GetChannelDesc GetDevice GetDeviceCount GetDeviceFlags GetDeviceProperties "
    "GetDriverEntryPoint GetDriverEntryPointByVersion GetErrorName GetErrorString GetExportTable "
    "GetFuncBySymbol GetKernel GetLastError GetMipmappedArrayLevel GetSurfaceObjectResourceDesc "
    "GetSymbolAddress GetSymbolSize GetTextureObjectResourceDesc GetTextureObjectResourceViewDesc "
    "GetTextureObjectTextureDesc GraphAddChildGraphNode GraphAddDependencies GraphAddEmptyNode "
    "GraphAddEventRecordNode GraphAddEventWaitNode GraphAddExternalSemaphoresSignalNode "
    "GraphAddExternalSemaphoresWaitNode GraphAddHostNode GraphAddKernelNode GraphAddMemAllocNode "
    "GraphAddMemFreeNode GraphAddMemcpyNode GraphAddMemcpyNode1D GraphAddMemcpyNodeFromSymbol "
    "GraphAddMemcpyNodeToSymbol GraphAddMemsetNode GraphAddNode GraphChildGraphNodeGetGraph GraphClone "
    "GraphConditionalHandleCreate GraphCreate GraphDebugDotPrint GraphDestroy GraphDestroyNode "
    "GraphEventRecordNodeGetEvent GraphEventRecordNodeSetEvent GraphEventWaitNodeGetEvent "
    "GraphEventWaitNodeSetEvent GraphExecChildGraphNodeSetParams GraphExecDestroy "
    "GraphExecEventRecordNodeSetEvent GraphExecEventWaitNodeSetEvent "
    "GraphExecExternalSemaphoresSignalNodeSetParams GraphExecExternalSemaphoresWaitNodeSetParams "
    "GraphExecGetFlags GraphExecGetId GraphExecHostNodeSetParams GraphExecKernelNodeSetParams "
    "GraphExecMemcpyNodeSetParams GraphExecMemcpyNodeSetParams1D GraphExecMemcpyNodeSetParamsFromSymbol "
    "GraphExecMemcpyNodeSetParamsToSymbol GraphExecMemsetNodeSetParams GraphExecNodeSetParams "
    "GraphExecUpdate GraphExternalSemaphoresSignalNodeGetParams GraphExternalSemaphoresSignalNodeSetParams "
    "GraphExternalSemaphoresWaitNodeGetParams GraphExternalSemaphoresWaitNodeSetParams GraphGetEdges "
    "GraphGetId GraphGetNodes GraphGetRootNodes GraphHostNodeGetParams GraphHostNodeSetParams "
    "GraphInstantiate GraphInstantiateWithFlags GraphInstantiateWithParams GraphKernelNodeCopyAttributes "
    "GraphKernelNodeGetAttribute GraphKernelNodeGetParams GraphKernelNodeSetAttribute "
    "GraphKernelNodeSetParams GraphLaunch GraphMemAllocNodeGetParams GraphMemFreeNodeGetParams "
    "GraphMemcpyNodeGetParams GraphMemcpyNodeSetParams GraphMemcpyNodeSetParams1D "
    "GraphMemcpyNodeSetParamsFromSymbol GraphMemcpyNodeSetParamsToSymbol GraphMemsetNodeGetParams "
    "GraphMemsetNodeSetParams GraphNodeFindInClone GraphNodeGetContainingGraph GraphNodeGetDependencies "
    "GraphNodeGetDependentNodes GraphNodeGetEnabled GraphNodeGetLocalId GraphNodeGetParams "
    "GraphNodeGetToolsId GraphNodeGetType GraphNodeSetEnabled GraphNodeSetParams GraphReleaseUserObject "
    "GraphRemoveDependencies GraphRetainUserObject GraphUpload GraphicsEGLRegisterImage "
    "GraphicsGLRegisterBuffer GraphicsGLRegisterImage GraphicsMapResources "
    "GraphicsResourceGetMappedEglFrame GraphicsResourceGetMappedMipmappedArray "
    "GraphicsResourceGetMappedPointer GraphicsResourceSetMapFlags GraphicsSubResourceGetMappedArray "
    "GraphicsUnmapResources GraphicsUnregisterResource GraphicsVDPAURegisterOutputSurface "
    "GraphicsVDPAURegisterVideoSurface GreenCtxCreate HostAlloc HostGetDevicePointer HostGetFlags "
    "HostRegister HostUnregister ImportExternalMemory ImportExternalSemaphore InitDevice IpcCloseMemHandle "
    "IpcGetEventHandle IpcGetMemHandle IpcOpenEventHandle IpcOpenMemHandle KernelSetAttributeForDevice "
    "LaunchCooperativeKernel LaunchCooperativeKernelMultiDevice LaunchHostFunc LaunchKernel LaunchKernelExC "
    "LibraryEnumerateKernels LibraryGetGlobal LibraryGetKernel LibraryGetKernelCount LibraryGetManaged "
    "LibraryGetUnifiedFunction LibraryLoadData LibraryLoadFromFile LibraryUnload LogsCurrent LogsDumpToFile "
    "LogsDumpToMemory LogsRegisterCallback LogsUnregisterCallback Malloc Malloc3D Malloc3DArray MallocArray "
    "MallocAsync MallocFromPoolAsync MallocHost MallocManaged MallocMipmappedArray MallocPitch MemAdvise "
    "MemDiscardAndPrefetchBatchAsync MemDiscardBatchAsync MemGetDefaultMemPool MemGetInfo "
    "MemGetLocationInfo MemGetMemPool MemPoolCreate MemPoolDestroy MemPoolExportPointer "
    "MemPoolExportToShareableHandle MemPoolGetAccess MemPoolGetAttribute MemPoolImportFromShareableHandle "
    "MemPoolImportPointer MemPoolSetAccess MemPoolSetAttribute MemPoolTrimTo MemPrefetchAsync "
    "MemPrefetchBatchAsync MemRangeGetAttribute MemRangeGetAttributes MemSetMemPool Memcpy Memcpy2D "
    "Memcpy2DArrayToArray Memcpy2DAsync Memcpy2DFromArray Memcpy2DFromArrayAsync Memcpy2DToArray "
    "Memcpy2DToArrayAsync Memcpy3D Memcpy3DAsync Memcpy3DBatchAsync Memcpy3DPeer Memcpy3DPeerAsync "
    "Memcpy3DWithAttributesAsync MemcpyArrayToArray MemcpyAsync MemcpyBatchAsync MemcpyFromArray "
    "MemcpyFromArrayAsync MemcpyFromSymbol MemcpyFromSymbolAsync MemcpyPeer MemcpyPeerAsync MemcpyToArray "
    "MemcpyToArrayAsync MemcpyToSymbol MemcpyToSymbolAsync MemcpyWithAttributesAsync Memset Memset2D "
    "Memset2DAsync Memset3D Memset3DAsync MemsetAsync MipmappedArrayGetMemoryRequirements "
    "MipmappedArrayGetSparseProperties OccupancyAvailableDynamicSMemPerBlock "
    "OccupancyMaxActiveBlocksPerMultiprocessor OccupancyMaxActiveBlocksPerMultiprocessorWithFlags "
    "OccupancyMaxActiveClusters OccupancyMaxPotentialClusterSize PeekAtLastError PointerGetAttributes "
    "ProfilerStart ProfilerStop RuntimeGetVersion SetDevice SetDeviceFlags SetDoubleForDevice "
    "SetDoubleForHost SetValidDevices SignalExternalSemaphoresAsync StreamAddCallback StreamAttachMemAsync "
    "StreamBeginCapture StreamBeginCaptureToGraph StreamBeginRecaptureToGraph StreamCopyAttributes "
    "StreamCreate StreamCreateWithFlags StreamCreateWithPriority StreamDestroy StreamEndCapture "
    "StreamGetAttribute StreamGetCaptureInfo StreamGetDevResource StreamGetDevice StreamGetFlags "
    "StreamGetId StreamGetPriority StreamIsCapturing StreamQuery StreamSetAttribute StreamSynchronize "
    "StreamUpdateCaptureDependencies StreamWaitEvent SubgridCreate SubgridWorkerGridCreate "
    "SubgridWorksetCreate ThreadExchangeStreamCaptureMode ThreadExit ThreadGetCacheConfig ThreadGetLimit "
    "ThreadSetCacheConfig ThreadSetLimit ThreadSynchronize UserObjectCreate UserObjectRelease "
    "UserObjectRetain VDPAUGetDevice VDPAUSetVDPAUDevice WaitExternalSemaphoresAsync ",
    // Only device code has these.
    " "
    "CGGetIntrinsicHandle CGGetRank CGGetSize CGSynchronize CGSynchronizeGrid DeviceMemcpyAsync "
    "DeviceMemcpyBatchAsync FabricOpErrorStatusCount FabricOpErrorStatusGet "
    "FabricOpMbarrierV1ErrorStatusCount FabricOpMbarrierV1ErrorStatusGet GetCurrentGraphExec "
    "GetParameterBuffer GetParameterBufferV2 GraphKernelNodeSetEnabled GraphKernelNodeSetGridDim "
    "GraphKernelNodeSetParam GraphKernelNodeUpdatesApply GraphSetConditional GridDependencySynchronize "
    "LaunchDevice LaunchDeviceV2 ResizeSharedMemory "
    "SubgridScheduleManageWarpSpecializedWorkspaceAndDependencies SubgridSynchronousWorkspaceAdvanceWorkset "
    "SubgridSynchronousWorkspaceCompleteAndFetchWorkItem SubgridSynchronousWorkspaceGetWorksetUserData "
    "SubgridSynchronousWorkspaceInitialize SubgridWarpSpecializedWorkspaceAdvanceWorkset "
    "SubgridWarpSpecializedWorkspaceCompleteWorkItem SubgridWarpSpecializedWorkspaceFetchWorkItem "
    "SubgridWarpSpecializedWorkspaceGetWorksetUserData SubgridWarpSpecializedWorkspaceInitialize "
    "SubgridWarpSpecializedWorkspaceWaitOnWorkItemDependencies TriggerProgrammaticLaunchCompletion "};

// What nvcc's generated code calls, after "__cuda".
static const char internal_calls[] = " GetKernel GetProcAddress InitModule LaunchKernel PopCallConfiguration "
                                     "PushCallConfiguration RegisterFatBinary RegisterFatBinaryEnd "
                                     "RegisterFunction RegisterHostVar RegisterManagedVar "
                                     "RegisterSurface RegisterTexture RegisterUnifiedTable RegisterVar "
                                     "UnregisterFatBinary DeviceSynchronizeDeprecationAvoidance ";

static bool is_variant_suffix(const char *suffix) {
  return !*suffix || MATCHES_ONE_OF(suffix, "_pt[sd][zs]", "_v[0-9]", "_v[0-9]_pt[sd][zs]");
}

bool is_variant_of(const char *name, const char *call) {
  return starts_with(name, call) && is_variant_suffix(after(name, call));
}

static bool lists(const char *list, const char *name) {
  size_t length = strcspn(name, "_");
  if (!length || !is_variant_suffix(name + length)) return false;
  for (const char *at = list; (at = memmem(at, strlen(at), name, length)); at++)
    if (at[-1] == ' ' && at[length] == ' ') return true;
  return false;
}

bool is_runtime_call(const char *name) {
  // The device runtime has a second version of each function, under this reserved prefix.
  if (starts_with(name, "__cudaCDP2")) return true;
  if (starts_with(name, "__cuda")) return lists(internal_calls, after(name, "__cuda"));
  for (size_t i = 0; starts_with(name, "cuda") && i < LENGTH(public_calls); i++)
    if (lists(public_calls[i], after(name, "cuda"))) return true;
  return false;
}

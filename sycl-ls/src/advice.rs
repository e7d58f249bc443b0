//! What to do about a device that the machine has and OpenCL does not list.

use std::path::{Path, PathBuf};
use sycl_rs::Device;

const NO_DRIVER: &str = "\
No OpenCL device was found, so programs run on the host or the checking device. For more devices, install the OpenCL
loader and a driver:

  For             On Debian and Ubuntu
  the loader      ocl-icd-libopencl1
  any CPU         pocl-opencl-icd
  an Intel GPU    intel-opencl-icd
  an AMD GPU      mesa-opencl-icd with RUSTICL_ENABLE=radeonsi, or AMD's ROCm
  an NVIDIA GPU   NVIDIA's driver; Debian has its OpenCL part in nvidia-opencl-icd. It has none under WSL2

If one is there already, check that /etc/OpenCL/vendors has its file, such as nvidia.icd, that OCL_ICD_VENDORS does not
name another folder, and that you may open the GPU's files under /dev. On Windows, the graphics driver brings OpenCL.
";

const WSL: &str = "\
This is WSL2, where NVIDIA's driver has CUDA but no OpenCL. To use an NVIDIA GPU, build the program for Windows and run it
there, or build PoCL with its CUDA back end. For an Intel GPU, intel-opencl-icd works here.
";

const NO_NVIDIA_ICD: &str = "\
NVIDIA's OpenCL library is here, but no nvidia.icd names it to the loader. Containers often lack that file. As root:

  mkdir -p /etc/OpenCL/vendors && echo libnvidia-opencl.so.1 > /etc/OpenCL/vendors/nvidia.icd
";

/// Where distributions and NVIDIA's container runtime put the driver's libraries.
const LIBRARY_FOLDERS: [&str; 5] =
    ["usr/lib/x86_64-linux-gnu", "usr/lib/aarch64-linux-gnu", "usr/lib64", "usr/lib", "usr/local/nvidia/lib64"];

pub struct Machine {
    /// Of its files.
    root: PathBuf,
    /// The folders that `LD_LIBRARY_PATH` adds.
    library_path: Vec<PathBuf>,
    /// Those of its OpenCL devices.
    platforms: Vec<String>,
}

impl Machine {
    pub fn this(all: &[Device]) -> Self {
        let library_path = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        let opencl = all.iter().filter(|device| !device.is_host());
        Self {
            root: "/".into(),
            library_path: std::env::split_paths(&library_path).collect(),
            platforms: opencl.map(|device| device.platform().name().into()).collect(),
        }
    }

    fn is_wsl(&self) -> bool {
        let release = std::fs::read_to_string(self.root.join("proc/sys/kernel/osrelease")).unwrap_or_default();
        release.to_lowercase().contains("microsoft") || self.root.join("dev/dxg").exists()
    }

    fn has_nvidia_library(&self) -> bool {
        let usual = LIBRARY_FOLDERS.map(|folder| self.root.join(folder));
        usual.iter().chain(&self.library_path).any(|folder| folder.join("libnvidia-opencl.so.1").exists())
    }

    fn has_nvidia_icd(&self) -> bool {
        let names_it = |file: &Path| std::fs::read_to_string(file).is_ok_and(|text| text.contains("libnvidia-opencl"));
        let files = std::fs::read_dir(self.root.join("etc/OpenCL/vendors")).into_iter().flatten().flatten();
        files.map(|file| file.path()).any(|file| file.extension().is_some_and(|end| end == "icd") && names_it(&file))
    }
}

pub fn for_machine(machine: &Machine) -> Vec<&'static str> {
    let mut advice = Vec::new();
    if machine.platforms.is_empty() {
        advice.push(NO_DRIVER);
    }
    if !machine.platforms.iter().any(|name| name.starts_with("NVIDIA")) {
        if machine.is_wsl() {
            advice.push(WSL);
        } else if machine.has_nvidia_library() && !machine.has_nvidia_icd() {
            advice.push(NO_NVIDIA_ICD);
        }
    }
    advice
}

#[cfg(test)]
mod tests {
    use super::*;

    const POCL: &str = "Portable Computing Language";
    const LIBRARY: (&str, &str) = ("usr/lib/x86_64-linux-gnu/libnvidia-opencl.so.1", "");

    fn advice(platforms: &[&str], files: &[(&str, &str)]) -> Vec<&'static str> {
        let root = tempfile::tempdir().unwrap();
        for (path, text) in files {
            let path = root.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        let platforms = platforms.iter().map(ToString::to_string).collect();
        for_machine(&Machine { root: root.path().into(), library_path: Vec::new(), platforms })
    }

    #[test]
    fn wsl_is_known_by_its_kernel_or_its_gpu() {
        let release = "proc/sys/kernel/osrelease";
        assert_eq!(advice(&[], &[(release, "5.15.167.4-microsoft-standard-WSL2\n")]), [NO_DRIVER, WSL]);
        assert_eq!(advice(&[POCL], &[("dev/dxg", ""), LIBRARY]), [WSL]);
        assert!(advice(&[POCL], &[(release, "6.1.0-37-amd64\n")]).is_empty());
    }

    #[test]
    fn nvidias_library_needs_a_file_that_names_it() {
        assert_eq!(advice(&[], &[LIBRARY]), [NO_DRIVER, NO_NVIDIA_ICD]);
        assert_eq!(advice(&[POCL], &[LIBRARY, ("etc/OpenCL/vendors/pocl.icd", "libpocl.so.2")]), [NO_NVIDIA_ICD]);
        assert!(advice(&[POCL], &[LIBRARY, ("etc/OpenCL/vendors/gpu.icd", "libnvidia-opencl.so.1\n")]).is_empty());
        assert!(advice(&["NVIDIA CUDA"], &[LIBRARY]).is_empty());
    }
}

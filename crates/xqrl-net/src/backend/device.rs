//! Choosing and opening a device.

use std::fmt;
use std::str::FromStr;

use burn::tensor::{Tensor, TensorData};
use serde::{Deserialize, Deserializer, Serialize, de};
use xqrl_env::Batch;

use super::cpu;
use super::dispatch::Backend;
use super::nvidia::{self, Card};
#[cfg(feature = "tch")]
use super::torch;

/// The value of `--device`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, derive_more::Display)]
#[serde(into = "String")]
#[non_exhaustive]
pub enum DeviceChoice {
    /// CUDA if this build and this machine have it, else the CPU.
    #[default]
    #[display("auto")]
    Auto,
    /// The CPU, through Burn's Flex.
    #[display("cpu")]
    Cpu,
    /// The CPU, through LibTorch.
    #[display("tch-cpu")]
    TchCpu,
    /// The CUDA card with this index, through LibTorch.
    #[display("cuda:{_0}")]
    Cuda(usize),
}

impl DeviceChoice {
    /// The choice of the process with this number on its machine: they take the cards in turn.
    pub fn for_local_rank(self, rank: usize) -> DeviceChoice {
        self.among_cards(rank, cuda_devices())
    }

    fn cuda_index(self) -> Option<usize> {
        match self {
            DeviceChoice::Cuda(index) => Some(index),
            _ => None,
        }
    }

    fn among_cards(self, rank: usize, cards: usize) -> DeviceChoice {
        match self {
            DeviceChoice::Auto if cards > 0 => DeviceChoice::Cuda(rank % cards),
            DeviceChoice::Cuda(first) if first < cards => {
                DeviceChoice::Cuda((first + rank) % cards)
            }
            other => other,
        }
    }
}

impl FromStr for DeviceChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<DeviceChoice, String> {
        match text.to_ascii_lowercase().as_str() {
            "auto" => Ok(DeviceChoice::Auto),
            "cpu" => Ok(DeviceChoice::Cpu),
            "tch-cpu" => Ok(DeviceChoice::TchCpu),
            "cuda" => Ok(DeviceChoice::Cuda(0)),
            other => (other.strip_prefix("cuda:").and_then(|index| index.parse().ok()))
                .map(DeviceChoice::Cuda)
                .ok_or_else(|| refusal(text)),
        }
    }
}

/// Other programs name a card `0`, `gpu` or `gpu:1`, and several `0,1`.
fn refusal(text: &str) -> String {
    let mut words = text.split(|glyph: char| !glyph.is_ascii_digit() && glyph != '-');
    let index: usize = words.find_map(|word| word.parse().ok()).unwrap_or(0);
    let several = if text.contains(',') { ", and mpirun with a rank for each card" } else { "" };
    format!(
        "expected auto, cpu, tch-cpu, cuda or cuda:N, found `{text}`; for a GPU, use --device cuda:{index}{several}"
    )
}

/// Takes any value, so that a card's number is refused as helpfully as a word.
impl<'de> Deserialize<'de> for DeviceChoice {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<DeviceChoice, D::Error> {
        let value = serde_json::Value::deserialize(input)?;
        value.as_str().unwrap_or(&value.to_string()).parse().map_err(de::Error::custom)
    }
}

impl TryFrom<String> for DeviceChoice {
    type Error = String;

    fn try_from(text: String) -> Result<DeviceChoice, String> {
        text.parse()
    }
}

impl From<DeviceChoice> for String {
    fn from(choice: DeviceChoice) -> String {
        choice.to_string()
    }
}

/// The number format of the tower's arithmetic. Weights and the optimiser are always f32.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Precision {
    /// bf16 on a card that has it, else f32.
    #[default]
    Auto,
    /// 32-bit floats.
    F32,
    /// 16-bit brain floats; LibTorch only.
    Bf16,
}

/// Which code computes the tower.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kernels {
    /// The device's tuned path.
    #[default]
    Tuned,
    /// Plain Burn: slow, and the definition of what is right.
    Reference,
}

/// What the user asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DeviceOptions {
    /// The hardware and back end.
    pub device: DeviceChoice,
    /// The tower's number format.
    pub precision: Precision,
    /// The tower's code.
    pub kernels: Kernels,
}

/// Why a device cannot be used.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum DeviceError {
    #[error(
        "device {0} needs LibTorch, and this build has none; `scripts/build-torch {flavour}` \
         builds one that has, or pass --device cpu",
        flavour = if *.0 == DeviceChoice::TchCpu { "cpu" } else { "cuda" }
    )]
    NotBuilt(DeviceChoice),
    #[error(
        "there is no cuda:{index}: LibTorch sees {found} CUDA devices; check `nvidia-smi` and \
         CUDA_VISIBLE_DEVICES, build with `scripts/build-torch cuda`, or pass --device cpu"
    )]
    NoSuchCard { index: usize, found: usize },
    #[error(
        "cannot use the {card}: {cause}; run `scripts/build-torch cuda` on this machine, or pass \
         --device cpu"
    )]
    UnusableCard { card: String, cause: String },
    #[error(
        "cannot open {device}: {cause}; check `nvidia-smi`, run `scripts/build-torch cuda` on this \
         machine, or pass another --device"
    )]
    Unusable { device: DeviceChoice, cause: String },
    #[error("--precision bf16 needs --device cuda or tch-cpu, and --kernels tuned")]
    NoBf16,
    #[error("NCCL failed: {0}; NCCL_DEBUG=WARN makes it say more")]
    Nccl(String),
}

/// A device that is known to be there.
#[derive(Clone, Debug)]
pub struct Device {
    /// Never `Auto`.
    choice: DeviceChoice,
    burn: burn::tensor::Device,
    backend: Backend,
    is_bf16: bool,
    /// The card in use, or one that `auto` found but this build cannot use.
    card: Option<Card>,
    /// The processes that do the same work on this machine, this one included.
    pub(super) processes: usize,
}

impl Device {
    /// Opens the device that `options` ask for.
    pub fn open(options: DeviceOptions) -> Result<Device, DeviceError> {
        let (choice, card) = match options.device {
            DeviceChoice::Auto if cuda_devices() > 0 => (DeviceChoice::Cuda(0), nvidia::card(0)),
            DeviceChoice::Auto => (DeviceChoice::Cpu, nvidia::card(0)),
            DeviceChoice::Cuda(index) => (options.device, nvidia::card(index)),
            other => (other, None),
        };
        #[cfg(feature = "tch")]
        if let Some(card) = &card
            && let Some(cause) = torch::why_no_card(nvidia::cuda_version())
        {
            return Err(DeviceError::UnusableCard { card: card.name.clone(), cause });
        }
        let is_tuned = options.kernels == Kernels::Tuned;
        let can_bf16 = is_tuned && choice != DeviceChoice::Cpu;
        let is_bf16 = match options.precision {
            Precision::Auto => can_bf16 && card.as_ref().is_some_and(|card| card.has_bf16),
            Precision::F32 => false,
            Precision::Bf16 if can_bf16 => true,
            Precision::Bf16 => return Err(DeviceError::NoBf16),
        };
        let (burn, tuned) = match choice {
            DeviceChoice::Auto | DeviceChoice::Cpu => (burn::tensor::Device::flex(), Backend::Cpu),
            #[cfg(feature = "tch")]
            DeviceChoice::Cuda(index) if index >= cuda_devices() => {
                return Err(DeviceError::NoSuchCard { index, found: cuda_devices() });
            }
            #[cfg(feature = "tch")]
            _ => {
                let (burn, target) = torch::open(choice.cuda_index(), is_bf16)
                    .map_err(|cause| DeviceError::Unusable { device: choice, cause })?;
                (burn, Backend::Torch(target))
            }
            #[cfg(not(feature = "tch"))]
            _ => return Err(DeviceError::NotBuilt(choice)),
        };
        let backend = if is_tuned { tuned } else { Backend::Reference };
        Ok(Device { choice, burn, backend, is_bf16, card, processes: 1 })
    }

    /// Leaves room in main memory for so many `processes` that do the same work.
    pub fn among(self, processes: usize) -> Device {
        Device { processes, ..self }
    }

    /// Whether this is a CUDA card.
    pub fn is_cuda(&self) -> bool {
        self.cuda_index().is_some()
    }

    /// The name of an NVIDIA card that `auto` found and could not use.
    pub fn unused_card(&self) -> Option<&str> {
        self.card.as_ref().filter(|_| !self.is_cuda()).map(|card| card.name.as_str())
    }

    /// Copies numbers to the device, without waiting for work that it is doing.
    pub fn upload<const D: usize>(&self, values: Vec<f32>, shape: [usize; D]) -> Tensor<D> {
        match self.backend {
            #[cfg(feature = "tch")]
            Backend::Torch(target) => target.upload_to_burn(&values, shape),
            _ => Tensor::from_data(TensorData::new(values, shape), &self.burn),
        }
    }

    /// Waits for a tensor and copies it to main memory.
    pub fn download<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
        tensor.try_into_vec_as().expect("a float tensor can be read")
    }

    /// Whether no number of these tensors is infinite or NaN, for which it reads only one back.
    pub(crate) fn are_finite(tensors: impl Iterator<Item = Tensor<1>>) -> bool {
        let zeros_or_nan = tensors.map(|tensor| (tensor * 0.0).sum()).collect();
        Device::download(Tensor::cat(zeros_or_nan, 0).sum())[0].is_finite()
    }

    /// The row `0, 1, ..., width - 1`, to compare a column of slots or counts with.
    pub fn slot_numbers(&self, width: usize) -> Tensor<2> {
        self.upload((0..width).map(|slot| slot as f32).collect(), [1, width])
    }

    /// Gives CUDA's cached memory back to the driver. A CPU has none.
    pub fn empty_cache(&self) {
        #[cfg(feature = "tch")]
        if self.is_cuda() {
            torch::cuda::empty_cache();
        }
    }

    /// Returns once a card has done the work that is queued on it.
    pub fn wait(&self) {
        #[cfg(feature = "tch")]
        if let Some(index) = self.cuda_index() {
            torch::cuda::Event::record(tch::Device::Cuda(index))
                .into_iter()
                .for_each(|end| end.wait());
        }
    }

    pub(crate) fn backend(&self) -> Backend {
        self.backend
    }

    pub(crate) fn is_bf16(&self) -> bool {
        self.is_bf16
    }

    pub(crate) fn cuda_index(&self) -> Option<usize> {
        self.choice.cuda_index()
    }

    pub(crate) fn card_in_use(&self) -> Option<&Card> {
        self.card.as_ref().filter(|_| self.is_cuda())
    }

    /// How many slots to compute: those that the batch uses, but always all of them on LibTorch,
    /// whose kernels and allocator like shapes that never change.
    pub(crate) fn policy_width(&self, batch: &Batch) -> usize {
        match self.choice {
            DeviceChoice::Cpu => batch.legal.iter().copied().fold(1, usize::max),
            _ => batch.slots.ncols(),
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let library = if self.choice == DeviceChoice::Cpu { "Flex" } else { "LibTorch" };
        write!(f, "{} ({library}, ", self.choice)?;
        if let Some(card) = self.card_in_use() {
            write!(f, "{}, ", card.name)?;
        }
        match self.backend {
            Backend::Reference => f.write_str("reference kernels, ")?,
            Backend::Cpu => write!(f, "{} kernels, ", cpu::simd::instruction_set())?,
            #[cfg(feature = "tch")]
            Backend::Torch(_) => {}
        }
        let precision = if self.is_bf16 { "bf16" } else { "f32" };
        write!(f, "{precision}, {} threads)", rayon::current_num_threads())
    }
}

pub(crate) fn cuda_devices() -> usize {
    cfg_select! {
        feature = "tch" => torch::cuda_devices(),
        _ => 0,
    }
}

/// Sets the process's number of computing threads; 0 is one for each core. Only a call that
/// comes before any parallel work has an effect. The caller does not become one of them, since
/// it may go on to wait for threads that need the pool.
pub fn set_threads(threads: usize) {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
    if pool.build_global().is_err() && threads != 0 && threads != rayon::current_num_threads() {
        let running = rayon::current_num_threads();
        tracing::warn!("this process already runs {running} threads, and keeps them");
    }
}

#[cfg(test)]
mod tests {
    use super::DeviceChoice::{Auto, Cpu, Cuda};

    #[test]
    fn ranks_take_the_cards_in_turn() {
        assert_eq!([Auto, Cuda(1)].map(|choice| choice.among_cards(2, 4)), [Cuda(2), Cuda(3)]);
        assert_eq!([Cpu, Cuda(7)].map(|choice| choice.among_cards(1, 4)), [Cpu, Cuda(7)]);
        assert_eq!(Auto.among_cards(3, 1), Cuda(0));
        assert_eq!(Auto.among_cards(1, 0), Auto);
    }
}

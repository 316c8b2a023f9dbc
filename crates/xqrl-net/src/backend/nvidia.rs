//! What the NVIDIA driver says about the cards, whether or not this build can use them.

use std::process::Command;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Card {
    pub name: String,
    /// A partitioned card does not tell.
    pub free_bytes: Option<u64>,
    /// Cards before compute capability 8 only emulate bf16.
    pub has_bf16: bool,
    uuid: String,
}

/// The card that CUDA calls `index`, if `nvidia-smi` knows it.
pub(crate) fn card(index: usize) -> Option<Card> {
    let query = ["--query-gpu=name,memory.free,compute_cap,uuid", "--format=csv,noheader,nounits"];
    let output = Command::new("nvidia-smi").args(query).output().ok()?;
    let visible = std::env::var("CUDA_VISIBLE_DEVICES").ok();
    select(&String::from_utf8_lossy(&output.stdout), visible.as_deref(), index)
}

fn select(listing: &str, visible: Option<&str>, index: usize) -> Option<Card> {
    let mut cards = listing.lines().filter_map(parse);
    let Some(visible) = visible else { return cards.nth(index) };
    let wanted = visible.split(',').nth(index).map(str::trim).filter(|id| !id.is_empty())?;
    match wanted.parse() {
        Ok(number) => cards.nth(number),
        // The listing has no partitions, but only cards with bf16 can be partitioned.
        Err(_) if wanted.starts_with("MIG-") => {
            cards.find(|card| card.has_bf16).map(|card| Card { free_bytes: None, ..card })
        }
        Err(_) => cards.find(|card| card.uuid.starts_with(wanted)),
    }
}

fn parse(line: &str) -> Option<Card> {
    let fields: Vec<&str> = line.split(',').map(str::trim).collect();
    let [name, free_mebibytes, capability, uuid] = fields[..] else { return None };
    let free_bytes = free_mebibytes.parse::<u64>().ok().map(|free| free << 20);
    let has_bf16 = capability.parse::<f32>().ok()? >= 8.0;
    Some(Card { name: name.to_owned(), free_bytes, has_bf16, uuid: uuid.to_owned() })
}

#[cfg(test)]
mod tests {
    use super::select;

    #[test]
    fn cuda_numbers_only_the_visible_cards() {
        let listing = "Tesla V100, 16000, 7.0, GPU-aa\nNVIDIA A100, [N/A], 8.0, GPU-bb\n";
        let name =
            |visible, index| select(listing, visible, index).map(|card| (card.name, card.has_bf16));
        assert_eq!(name(None, 0), Some(("Tesla V100".to_owned(), false)));
        assert_eq!(name(Some("1"), 0), Some(("NVIDIA A100".to_owned(), true)));
        assert_eq!(name(Some("0,GPU-bb"), 1), name(None, 1));
        assert_eq!(name(Some("MIG-cc"), 0), name(None, 1));
        assert_eq!(name(Some(""), 0), None);
        assert_eq!(select("Failed to initialize NVML", None, 0), None);
    }
}

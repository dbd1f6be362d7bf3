//! Static libraries.

use crate::{Error, Result, elf};
use object::read::archive::ArchiveFile;

/// The first bytes of an archive that holds its members.
pub const MAGIC: [u8; 8] = *b"!<arch>\n";
/// The first bytes of an archive that only names its members.
pub const THIN_MAGIC: [u8; 8] = *b"!<thin>\n";

const HEADER_SIZE: usize = 60;
/// The room for a name in a header, without the slash that ends it.
const SHORT_NAME: usize = 15;

/// One file in an archive. Several may have the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Member<'a> {
    /// Its name. In a thin archive this is a path, which starts at the archive's folder.
    pub name: &'a str,
    /// Its bytes, unless the archive is thin.
    pub contents: Option<&'a [u8]>,
}

/// The members of an archive, in order.
pub fn read(bytes: &[u8]) -> Result<Vec<Member<'_>>> {
    if !bytes.starts_with(&MAGIC) && !bytes.starts_with(&THIN_MAGIC) {
        return Err(Error::new("it is not an archive"));
    }
    let archive = ArchiveFile::parse(bytes)?;
    // Only the index shows that an archive was cut between two members.
    for symbol in archive.symbols()?.into_iter().flatten() {
        if symbol?.offset().0 >= bytes.len() as u64 {
            return Err(Error::new(
                "it is truncated (its index names a member that it lacks)",
            ));
        }
    }
    let members = archive.members().map(|member| {
        let member = member?;
        Ok(Member {
            name: str::from_utf8(member.name())
                .map_err(|_| Error::new("the name of one of its members is not UTF-8"))?,
            contents: (!member.is_thin())
                .then(|| member.data(bytes))
                .transpose()?,
        })
    });
    members.collect()
}

/// Writes names and their contents as a GNU archive, with an index of what its ELF members define.
/// It holds no dates or owners, so equal members give equal bytes.
pub fn write(members: &[(&str, &[u8])]) -> Result<Vec<u8>> {
    let (mut long_names, mut symbol_names) = (Vec::new(), Vec::new());
    let (mut labels, mut symbol_places) = (Vec::new(), Vec::new());
    let mut place = 0;
    for (name, contents) in members {
        if name.is_empty() || name.contains(['/', '\n', '\0']) {
            return Err(Error::new(format!(
                "{name:?} cannot name a member of an archive"
            )));
        }
        if name.len() > SHORT_NAME || name.contains([' ', '#']) {
            labels.push(format!("/{}", long_names.len()));
            long_names.extend_from_slice(format!("{name}/\n").as_bytes());
        } else {
            labels.push(format!("{name}/"));
        }
        if contents.starts_with(&elf::MAGIC) {
            let symbols = elf::symbols(contents).map_err(|error| error.in_member(name))?;
            for symbol in symbols.iter().filter(|symbol| symbol.is_defined) {
                symbol_places.push(place);
                symbol_names.extend_from_slice(symbol.name.as_bytes());
                symbol_names.push(0);
            }
        }
        place += stored_size(contents.len());
    }

    let mut first = MAGIC.len() + stored_size(4 * (1 + symbol_places.len()) + symbol_names.len());
    if !long_names.is_empty() {
        first += stored_size(long_names.len());
    }
    let size = first + place;
    if u32::try_from(size).is_err() {
        return Err(Error::new("an archive cannot exceed 4 GiB"));
    }
    let mut index = (symbol_places.len() as u32).to_be_bytes().to_vec();
    for place in symbol_places {
        index.extend_from_slice(&((first + place) as u32).to_be_bytes());
    }
    index.append(&mut symbol_names);

    let mut bytes = Vec::with_capacity(size);
    bytes.extend_from_slice(&MAGIC);
    store(&mut bytes, "/", &index);
    if !long_names.is_empty() {
        store(&mut bytes, "//", &long_names);
    }
    for (label, (_, contents)) in labels.iter().zip(members) {
        store(&mut bytes, label, contents);
    }
    Ok(bytes)
}

fn stored_size(len: usize) -> usize {
    HEADER_SIZE + len.next_multiple_of(2)
}

fn store(bytes: &mut Vec<u8>, label: &str, contents: &[u8]) {
    // Padded by bytes, since `format!` would count characters.
    let start = bytes.len();
    bytes.extend_from_slice(label.as_bytes());
    bytes.resize(start + SHORT_NAME + 1, b' ');
    let (date, owner, group, mode, size) = (0, 0, 0, 644, contents.len());
    bytes.extend_from_slice(
        format!("{date:<12}{owner:<6}{group:<6}{mode:<8}{size:<10}`\n").as_bytes(),
    );
    bytes.extend_from_slice(contents);
    bytes.resize(start + stored_size(size), b'\n');
}

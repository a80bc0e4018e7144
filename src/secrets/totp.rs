//! Time-based one-time codes.

use super::SecretRegistry;
use crate::base::{Error, Result};

impl SecretRegistry {
    /// Returns the code at `time` for a base32 seed or an `otpauth://` URL. The code becomes a secret with the seed's
    /// domains.
    pub(crate) fn generate_one_time_code(&self, seed: &str, time: jiff::Timestamp) -> Result<String> {
        let generator = if seed.starts_with("otpauth://") {
            totp_rs::Totp::from_url_unchecked(seed).ok()
        } else {
            let key = totp_rs::Secret::try_from_base32(seed.replace([' ', '-', '='], "").to_uppercase()).ok();
            key.map(|key| totp_rs::Builder::new().with_secret(key).build_noncompliant())
        };
        let generator = generator
            .filter(|generator| generator.step() > 0 && (1..=9).contains(&generator.digits()))
            .ok_or_else(|| Error::usage("the secret is neither a base32 seed nor an otpauth:// URL"))?;
        let code = generator.generate(time.as_second().unsigned_abs()).to_string();
        self.add_derived(seed, &code)?;
        Ok(code)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_time_codes_match_rfc_6238_and_are_masked() {
        let secrets = SecretRegistry::default();
        let time = jiff::Timestamp::from_second(59).unwrap();
        assert_eq!(secrets.generate_one_time_code("gezd gnbv gy3t qojq gezd gnbv gy3t qojq", time).unwrap(), "287082");
        let url = "otpauth://totp/Shop?secret=GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ&digits=8";
        assert_eq!(secrets.generate_one_time_code(url, time).unwrap(), "94287082");
        assert_eq!(secrets.mask("code 287082"), "code ***");
    }
}

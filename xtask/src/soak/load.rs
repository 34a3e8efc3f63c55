//! Clients of memcached, each of which waits for one answer before it asks again.

use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

const CLIENTS: usize = 32;
/// Several times what the server has room for, so that it evicts all along.
const KEYS: u32 = 1_000_000;
const VALUE: &str =
    "0123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789";
const SETS_IN_TEN: u8 = 2;

pub struct Load {
    port: u16,
    clients: Vec<BufReader<TcpStream>>,
    random: fastrand::Rng,
}

impl Load {
    pub fn connect(port: u16) -> Result<Self> {
        let clients = (0..CLIENTS).map(|_| connect(port)).collect::<Result<_>>()?;
        Ok(Self { port, clients, random: fastrand::Rng::with_seed(1) })
    }

    /// Keeps every client asking for a time, after one of them has connected anew. Returns the number of requests.
    pub fn apply(&mut self, time: Duration) -> Result<u64> {
        self.clients[self.random.usize(..CLIENTS)] = connect(self.port)?;
        let (start, mut requests, mut line) = (Instant::now(), 0, String::new());
        while start.elapsed() < time {
            for client in &mut self.clients {
                let key = self.random.u32(..KEYS);
                let request = if self.random.u8(..10) < SETS_IN_TEN {
                    format!("ms key{key} {}\r\n{VALUE}\r\n", VALUE.len())
                } else {
                    format!("mg key{key} v\r\n")
                };
                client.get_mut().write_all(request.as_bytes())?;
            }
            for client in &mut self.clients {
                let answer = read_line(client, &mut line)?;
                if answer.starts_with("VA ") {
                    ensure!(read_line(client, &mut line)? == VALUE, "the server gave a wrong value: {line:?}");
                } else {
                    ensure!(matches!(answer, "HD" | "EN"), "the server answered {answer:?}");
                }
            }
            requests += CLIENTS as u64;
        }
        Ok(requests)
    }
}

fn connect(port: u16) -> Result<BufReader<TcpStream>> {
    let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    stream.set_read_timeout(Some(Duration::from_secs(10)))?;
    Ok(BufReader::new(stream))
}

fn read_line<'a>(client: &mut impl BufRead, line: &'a mut String) -> Result<&'a str> {
    line.clear();
    client.read_line(line)?;
    Ok(line.trim_end())
}

//! Decides which [`Resource`] a supervised process uses through a socket.

use super::procfs;
use crate::model::sharing::Resource;
use libc::*;
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};
use std::collections::HashSet;
use std::net::TcpListener;

/// The port with which `bind` lets the system choose.
const ANY_PORT: u16 = 0;
/// The attribute of a socket that names its protocol, such as `TCP` or `UDPv6`.
const PROTOCOL_ATTRIBUTE: &str = "system.sockprotoname";
const LONGEST_PROTOCOL_NAME: usize = 32;

/// A socket of a supervised process.
#[derive(Clone, Copy)]
pub struct Socket {
    pub thread: i32,
    pub descriptor: c_int,
}

/// The ports on which the processes of one job have listened.
#[derive(Default)]
pub struct OwnPorts(HashSet<u16>);

/// The address in a `bind` or a `connect`, other than the path of a Unix socket.
enum Address {
    Port(u16),
    /// The C library uses such addresses by itself, when it looks up a name.
    Harmless,
    Other,
}

/// The resource that opening a socket uses. Most kinds reach nothing until they are bound or
/// connected. With the others, a process can send to any address unseen.
pub fn resource_of_opening(family: c_int, kind: c_int) -> Option<Resource> {
    let is_followed = match family {
        AF_INET | AF_INET6 => kind == SOCK_STREAM || kind == SOCK_DGRAM,
        AF_UNIX => kind == SOCK_STREAM,
        AF_NETLINK => true,
        _ => false,
    };
    (!is_followed).then_some(Resource::Unknown)
}

impl OwnPorts {
    pub fn note_listening(&mut self, socket: Socket) {
        self.0.extend(socket.port());
    }

    pub fn resource_of_binding(&self, socket: Socket, address: &[u8]) -> Option<Resource> {
        match Address::parse(address) {
            // A bound UDP socket sends to any address with no call that the supervisor sees.
            Address::Port(_) if !socket.has_protocol("TCP") => Some(Resource::Unknown),
            Address::Port(port) if port == ANY_PORT || self.0.contains(&port) => None,
            Address::Port(port) => Some(Resource::Port(port)),
            Address::Harmless => None,
            Address::Other => Some(Resource::Unknown),
        }
    }

    pub fn resource_of_connecting(&self, socket: Socket, address: &[u8]) -> Option<Resource> {
        match Address::parse(address) {
            // The C library connects unbound UDP sockets to look up a name. Rust binds its own.
            Address::Port(port) if self.0.contains(&port) || socket.has_protocol("UDP") => None,
            Address::Port(port) => Some(Resource::TcpServer(port)),
            Address::Harmless => None,
            Address::Other => Some(Resource::Unknown),
        }
    }
}

impl Address {
    /// Every address starts with its family. In both families of the internet, the port follows.
    fn parse(bytes: &[u8]) -> Address {
        let Some((&family, rest)) = bytes.split_first_chunk() else {
            return Address::Other;
        };
        let family = c_int::from(sa_family_t::from_ne_bytes(family));
        match (family, rest.first_chunk()) {
            (AF_INET | AF_INET6, Some(&port)) => Address::Port(u16::from_be_bytes(port)),
            (AF_NETLINK | AF_UNSPEC, _) => Address::Harmless,
            _ => Address::Other,
        }
    }
}

impl Socket {
    fn has_protocol(self, protocol: &str) -> bool {
        let path = format!("/proc/{}/fd/{}", self.thread, self.descriptor);
        let mut name = [0; LONGEST_PROTOCOL_NAME];
        let result = rustix::fs::getxattr(path, PROTOCOL_ATTRIBUTE, &mut name);
        result.is_ok() && name.starts_with(protocol.as_bytes())
    }

    /// The port to which the socket is bound, if this process may ask for it.
    fn port(self) -> Option<u16> {
        let process = Pid::from_raw(procfs::process_of(self.thread)?)?;
        let process = pidfd_open(process, PidfdFlags::empty()).ok()?;
        let duplicate = pidfd_getfd(process, self.descriptor, PidfdGetfdFlags::empty()).ok()?;
        let address = TcpListener::from(duplicate).local_addr().ok()?;
        Some(address.port())
    }
}
